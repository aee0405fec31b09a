import random
import time
from concurrent.futures import ThreadPoolExecutor

from weldwatch.jobs.slots import Turns


def test_lanes_are_never_shared_and_a_film_that_asks_to_be_alone_is():
    turns, inside, dice = Turns(3), [], random.Random(0)

    def visit(alone):
        with turns.take(alone=alone) as turn:
            inside.append(turn)
            time.sleep(0.002)
            company = list(inside)
            inside.remove(turn)
        return turn, company

    with ThreadPoolExecutor(6) as pool:
        visits = list(pool.map(visit, [dice.random() < 0.2 for _ in range(150)]))
    assert max(len(company) for _, company in visits) == 3
    for turn, company in visits:
        assert len({each.lane for each in company}) == len(company)
        assert turn.had_company or company == [turn]
        assert not (turn.alone and turn.had_company)
