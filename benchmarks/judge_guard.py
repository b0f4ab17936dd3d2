"""How often the labels turn a change of judge red, on simulated judges: `python -m benchmarks.judge_guard`."""

from random import Random

from skill_evals.stats.judges import got_worse
from skill_evals.stats.promise import FALSE_ALARM, SHARE_OF_JUDGES


def red_rate(failures, passes, old, new, *, runs, steady=False):
    """`old` and `new` are each judge's rates of false passes and false fails. A `steady` one repeats its mistakes."""
    random, meets = Random(0), [False] * failures + [True] * passes

    def draw():
        return [(random.random() < old[kind], random.random() < new[kind]) for kind in meets]

    def is_red():
        first = draw()

        def ask(indexes, attempt):
            errors = draw() if attempt and not steady else first
            return [errors[index] for index in indexes]

        return got_worse(meets, ask, FALSE_ALARM * SHARE_OF_JUDGES)

    return sum(is_red() for _ in range(runs)) / runs


def main():
    for steady in (False, True):
        print("Each judge repeats its mistakes" if steady else "Each verdict errs by chance")
        for labels in (10, 30, 100):
            for error in (0.1, 0.3):
                old = (error, error)
                changes = {"harmless": old, "yes-sayer": (1, 0), "passes 60% of failures": (0.6, error)}
                rates = {
                    name: red_rate(labels, labels, old, new, runs=4000, steady=steady) for name, new in changes.items()
                }
                shown = ", ".join(f"{name} {rate:.2%}" for name, rate in rates.items())
                print(f"  {labels} labels of each kind, old judge errs {error:.0%}: {shown}")


if __name__ == "__main__":
    main()
