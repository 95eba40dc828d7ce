"""Grade `recommend` exactly on 200 logs of each problem, and on longer logs."""

from logged_problems import PROBLEMS

LOGS = {1: 200, 4: 40, 16: 20}


def main() -> None:
    print("  problem      length  logs  worse  gap closed  covered  median width  mean error")
    for make in PROBLEMS:
        for times, logs in LOGS.items():
            found = make().trial(logs, times)
            print(
                f"  {make.__name__:<12}{times:6}×{logs:6}{found['worse']:7.1%}"
                f"{found['gap closed']:12.0%}{found['covered']:9.1%}"
                f"{found['width']:14,.2f}{found['bias']:12,.2f}",
                flush=True,
            )
    print("  Targets: worse ≤ 5%, covered ≥ 90%, and on maintenance gap closed ≥ 75%.")


if __name__ == "__main__":
    main()
