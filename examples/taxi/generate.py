"""Writes made-up taxi trips into a folder: python generate.py FOLDER [TRIPS]

The files have the layout of the Chicago sample, with only the columns that the pipeline reads.
"""

import csv
import json
import random
import sys
from pathlib import Path


def make_trip(chance):
    miles, hour = chance.lognormvariate(0.8, 0.8), chance.randrange(24)
    fare = 3.25 + 2.25 * miles
    by_card = chance.random() < 0.45
    # Cash tips go unrecorded. Short rides and evenings are tipped better.
    share = chance.gauss(0.24 - 0.01 * miles + (0.04 if hour >= 18 else 0), 0.04) if by_card else 0
    return {
        "fare": round(fare, 2),
        "trip_miles": round(miles, 1),
        "trip_seconds": round(miles * chance.uniform(150, 330)),
        "trip_start_hour": hour,
        "trip_start_day": chance.randint(1, 7),
        "pickup_community_area": chance.randint(1, 77),
        "payment_type": "Credit Card" if by_card else "Cash",
        "company": f"Company {chance.choice('ABCD')}",
        "tips": round(max(0, share) * fare, 2),
    }


def main(folder, trips="3000"):
    chance, folder = random.Random(0), Path(folder)
    rows = [make_trip(chance) for _ in range(int(trips))]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "column-names.json").write_text(json.dumps(list(rows[0])))
    held_out = len(rows) // 3
    for name, part in (("eval.csv", rows[:held_out]), ("train.csv", rows[held_out:])):
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(row.values() for row in part)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
