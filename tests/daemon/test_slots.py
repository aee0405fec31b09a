import random
import time
from concurrent.futures import ThreadPoolExecutor

from weldwatch.jobs.slots import Slots


def test_slots_are_never_shared_and_a_film_that_asks_to_be_alone_is():
    slots, inside, dice = Slots(3), [], random.Random(0)

    def visit(alone):
        with slots.take(alone=alone) as slot:
            inside.append(slot)
            time.sleep(0.002)
            company = list(inside)
            inside.remove(slot)
        return slot, company

    with ThreadPoolExecutor(6) as pool:
        visits = list(pool.map(visit, [dice.random() < 0.2 for _ in range(150)]))
    assert max(len(company) for _, company in visits) <= 3
    with slots.take(alone=False) as first, slots.take(alone=False) as second, slots.take(alone=False) as third:
        assert {first.number, second.number, third.number} == {0, 1, 2}
    for slot, company in visits:
        assert len({each.number for each in company}) == len(company)
        assert slot.had_company or company == [slot]
        assert not (slot.alone and slot.had_company)
