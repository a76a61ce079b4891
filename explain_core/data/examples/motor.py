"""A simulated book of motor policies. No row describes a real person."""

import numpy as np
import pandas as pd

# Each level's share of the policies, and what it multiplies the claim frequency by.
_AREAS = {"Rural": (0.25, 0.75), "Town": (0.35, 0.95), "Suburb": (0.25, 1.1), "City": (0.15, 1.45)}
_NEVER_CLAIMED, _NEW_CUSTOMER = -9, -8


def simulate_motor(rows: int = 20_000, seed: int = 0) -> pd.DataFrame:
    """Three years of policies, each with its exposure in years, its claims and their cost.

    The claim frequency is a product of main effects and one interaction: power matters far more
    for young drivers. Sex has no effect of its own, but men drive stronger cars. A claim's cost
    rises with the value of the car, and by 8% a year.
    """
    random = np.random.default_rng(seed)
    days = np.sort(random.integers(0, 3 * 365, rows))
    age = np.minimum(18 + random.gamma(3.5, 7.5, rows), 88).round()
    is_man = random.random(rows) < 0.55
    power = np.clip(random.lognormal(4.35 + 0.15 * is_man, 0.3), 35, 300).round()
    car_age = np.minimum(random.poisson(7, rows), 25)
    value = (260 * power * 0.9**car_age * random.lognormal(0, 0.3, rows)).round(-2)
    shares, factors = np.array(list(_AREAS.values())).T
    area = random.choice(len(_AREAS), rows, p=shares)
    history = random.choice([_NEVER_CLAIMED, _NEW_CUSTOMER, 0], rows, p=[0.45, 0.15, 0.4])
    months = np.where(history == 0, random.integers(0, 72, rows), history)
    # Young drivers and new customers leave sooner, so counts alone would flatter them.
    leaves = random.random(rows) < 0.3 + 0.25 * (age < 27) + 0.2 * (history == _NEW_CUSTOMER)
    exposure = np.where(leaves, random.uniform(0.02, 1, rows), 1).round(2)

    youth = np.exp(-(age - 18) / 9)
    by_history = np.select([months == _NEVER_CLAIMED, months == _NEW_CUSTOMER], [-0.3, 0.3], 0)
    log_frequency = (
        -2.1
        + 0.9 * youth
        + 0.02 * np.maximum(age - 68, 0)
        + np.log(power / 85) * (0.2 + 1.2 * youth)
        + np.log(factors[area])
        + np.where(months < 0, by_history, 0.7 * np.exp(-months / 20))
    )
    claims = random.poisson(exposure * np.exp(log_frequency))
    mean_cost = 1_900 * (value / 10_000) ** 0.35 * 1.08 ** (days / 365)
    return pd.DataFrame(
        {
            "Policy": [f"P-{500_001 + row}" for row in range(rows)],
            "Start": pd.Timestamp("2022-01-01") + pd.to_timedelta(days, unit="D"),
            "Driver age": age.astype(int),
            "Sex": np.where(is_man, "Male", "Female"),
            "Area": np.array(list(_AREAS))[area],
            "Power": power.astype(int),
            "Car age": car_age,
            "Car value": value.astype(int),
            "Months since a claim": months,
            "Exposure": exposure,
            "Claim cost": random.gamma(1.5 * claims, mean_cost / 1.5).round(2),
            "Claims": claims,
        }
    )
