"""Write synthetic grocery baskets, one a line: python examples/baskets.py baskets.csv"""

import argparse
import random
from pathlib import Path

# A shopper has a meal or two in mind, and buys each of its items with this chance.
MEALS = [
    {"bread": 0.9, "butter": 0.7, "jam": 0.4, "milk": 0.5},
    {"cereal": 0.8, "milk": 0.9, "bananas": 0.4},
    {"pasta": 0.9, "tomatoes": 0.8, "cheese": 0.5, "red wine": 0.3},
    {"flour": 0.8, "eggs": 0.8, "sugar": 0.7, "butter": 0.6, "milk": 0.4},
    {"beer": 0.9, "crisps": 0.6, "peanuts": 0.3},
    {"rice": 0.8, "chicken": 0.7, "onions": 0.6, "yogurt": 0.3},
]
MEAL_WEIGHTS = [6, 4, 4, 2, 3, 3]
EXTRAS = ["milk", "bread", "apples", "coffee", "tea", "bananas", "eggs", "soap", "chocolate"]


def make_baskets(count: int = 2000, seed: int = 0) -> list[list[str]]:
    chance = random.Random(seed)
    baskets = []
    for _ in range(count):
        meals = chance.choices(MEALS, MEAL_WEIGHTS, k=chance.choice([1, 1, 2]))
        items = [item for meal in meals for item, share in meal.items() if chance.random() < share]
        items += chance.sample(EXTRAS, chance.randint(0 if items else 1, 2))
        baskets.append(list(dict.fromkeys(items)))
    return baskets


def write_baskets(path: Path, count: int = 2000) -> None:
    lines = (",".join(basket) + "\n" for basket in make_baskets(count))
    path.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    write_baskets(parser.parse_args().path)
