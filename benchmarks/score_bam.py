"""Scores whole-film results against BAM's round-robin truth table (GDXray series W0003).

    weldwatch inspect --json --mm-per-px 0.0403 $(python benchmarks/score_bam.py W0003 --list dev) > dev.jsonl
    python benchmarks/score_bam.py W0003 dev.jsonl --split dev --misses

BAM gives each flaw an ISO 6520 code, a length, and the 1 cm section of weld where it starts.
It gives no position across the weld, so only the position along the film is compared.
A film that is missing from the results, or not evaluable, counts as all misses.
"""

import argparse
import json
import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import xlrd

MM_PER_PX = 0.0403
CELL_MM = 10.0
SLACK_MM = 5.0
RELEVANT_MM = 0.8  # The table lists smaller pores only here and there.
CALL_MM = 0.6  # A pore reported smaller than this is neither a find nor a false call.
PLANAR = {"crack", "lack_of_penetration", "lack_of_fusion"}
KIND_OF_CODE = {
    "10": "crack",
    "201": "pore",
    "301": "slag",
    "401": "lack_of_fusion",
    "402": "lack_of_penetration",
    "501": "undercut",
}
# Numbers are the n of RRT-nR. Small-bore pipes (70-72, 92, 93) are left out:
# their sections do not run along the film.
SPLITS = {
    "dev": [11, 12, 13, 21, 24, 28, 31, 39, 40, 42, 56, 66, 88, 97, 98, 101, 102, 105, 107, 202, 214],
    "test": [22, 23, 27, 29, 30, 57, 85, 90, 94, 106, 210, 211],
}


@dataclass(frozen=True)
class Span:
    """A flaw, an indication or a section, in millimetres along the film."""

    kind: str
    start: float
    end: float
    size: float = 0.0
    code: str = ""

    def meets(self, other: "Span", slack: float = 0.0) -> bool:
        return self.start < other.end + slack and other.start < self.end + slack


def film_files(folder: Path) -> dict[int, Path]:
    readme = (folder / "W0003_readme.txt").read_text(encoding="latin-1")
    return {int(n): folder / name for name, n in re.findall(r"(W0003_\d+\.png) is RRT-(\d+)R", readme)}


def read_truth(folder: Path) -> tuple[dict[int, list[Span]], dict[int, int]]:
    """Returns each film's flaws and its number of sections."""
    sheet = xlrd.open_workbook(folder / "real-values.xls").sheet_by_index(0)
    flaws: dict[int, list[Span]] = defaultdict(list)
    cells: dict[int, int] = {}
    for film, _, cell, code, length, *_, count in map(sheet.row_values, range(2, sheet.nrows)):
        if not isinstance(film, float):
            continue
        if isinstance(count, float):
            cells.setdefault(int(film), int(count))
        if isinstance(cell, float):
            code = str(code).removesuffix(".0").rstrip("*")
            kind = next((k for prefix, k in KIND_OF_CODE.items() if code.startswith(prefix)), "other")
            start = (cell - 1) * CELL_MM
            flaws[int(film)].append(Span(kind, start, start + max(length, CELL_MM), length, code))
    return flaws, cells


def indications(result: dict) -> list[Span]:
    return [
        Span(i["kind"], i["box"][0] * MM_PER_PX, (i["box"][0] + i["box"][2]) * MM_PER_PX, i["length_mm"])
        for i in result.get("indications", [])
    ]


def score(folder: Path, results: dict[str, dict], films: list[int]) -> tuple[dict, list[str]]:
    files = film_files(folder)
    truth, cells = read_truth(folder)
    hits: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    size_errors: list[float] = []
    misses: list[str] = []

    def count(metric: str, hit: bool, where: str, *, wanted: bool = True) -> None:
        totals[metric] += 1
        hits[metric] += hit
        if hit != wanted:
            misses.append(f"{metric}: {where}")

    for film in films:
        name = f"RRT-{film}R ({files[film].name})"
        result = results.get(files[film].stem, {})
        flaws = truth[film]
        found = [i for i in indications(result) if i.kind != "pore" or i.size >= CALL_MM]
        count("films_evaluated", result.get("status") in {"suspect", "clear"}, name)
        if not flaws:
            count("clean_films_clear", result.get("status") == "clear", name)
        has_a_crack_call = any(i.kind == "crack" for i in found)
        if any(f.kind == "crack" for f in flaws):
            count("cracked_films_suspect", result.get("status") == "suspect", name)
            count("cracked_films_with_a_crack_call", has_a_crack_call, name)
        else:
            count("uncracked_films_with_a_crack_call", has_a_crack_call, name, wanted=False)

        for flaw in flaws:
            near = [i for i in found if i.meets(flaw, SLACK_MM)]
            where = f"{name} ISO {flaw.code}, {flaw.size:.1f} mm long, from {flaw.start:.0f} mm"
            if flaw.kind in PLANAR:
                count("planar_found", any(i.kind in PLANAR for i in near), where)
            if flaw.kind == "crack":
                count("cracks_named", any(i.kind == "crack" for i in near), where)
            elif flaw.kind in PLANAR:
                count("lacks_named", any(i.kind in PLANAR - {"crack"} for i in near), where)
            elif flaw.kind in {"slag", "undercut"}:
                count("slag_undercut_named", any(i.kind == flaw.kind for i in near), where)
            elif flaw.kind == "pore" and flaw.size >= RELEVANT_MM:
                count("pores_found", any(i.kind == "pore" for i in near), where)
                in_cell = [i.size for i in found if i.kind == "pore" and i.meets(flaw)]
                largest = max(f.size for f in flaws if f.kind == "pore" and f.meets(flaw))
                if flaw.code == "2011" and flaw.size == largest and in_cell:
                    size_errors.append(abs(max(in_cell) - flaw.size))

        for index in range(cells[film]):
            cell = Span("cell", index * CELL_MM, (index + 1) * CELL_MM)
            where = f"{name} section {index + 1}"
            near = [f for f in flaws if f.meets(cell, SLACK_MM)]
            if not near:
                count("false_calls", any(i.meets(cell) for i in found), where, wanted=False)
            planar = any(i.kind in PLANAR and i.meets(cell) for i in found)
            if not any(f.kind in PLANAR for f in near):
                count("false_planar_calls", planar, where, wanted=False)
            elif any(f.kind in PLANAR and f.meets(cell, -SLACK_MM) for f in near):
                count("planar_length_covered", planar, where)

    figures: dict = {metric: [hits[metric], totals[metric]] for metric in sorted(totals)}
    figures["pore_size_error_mm"] = round(statistics.median(size_errors), 2) if size_errors else None
    return figures, misses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="GDXray's W0003 folder")
    parser.add_argument("results", type=Path, nargs="?", help="JSON lines from weldwatch inspect")
    parser.add_argument("--list", choices=SPLITS, help="print the split's film files and stop")
    parser.add_argument("--split", choices=SPLITS, default="dev")
    parser.add_argument("--misses", action="store_true", help="also print each miss and false call")
    args = parser.parse_args()
    if args.list:
        files = film_files(args.folder)
        print(*(files[film] for film in SPLITS[args.list]), sep="\n")
        return
    if args.results is None:
        parser.error("give a results file, or --list")
    rows = map(json.loads, args.results.read_text().splitlines())
    figures, misses = score(args.folder, {Path(r["path"]).stem: r for r in rows}, SPLITS[args.split])
    if args.misses:
        print(*sorted(misses), sep="\n")
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
