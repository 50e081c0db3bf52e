"""Random cohorts, scattered over files, layouts and visits, come back as they were."""

import numpy as np
import pandas as pd
import pytest

import moeaelp
from moeaelp import InputError

MEASURED = ["al", "r_front", "acd", "lt"]
COMPARED = [*MEASURED, "iol_power", "refraction", "follow_up_days", "year", "age", "sex"]
SIDES = [("OD", "OS"), ("R", "L"), ("Right", "Left"), ("re", "le")]
DATE_FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%y"]


def days(counts):
    return pd.to_timedelta(counts, "D")


def random_eyes(rng):
    """Each eye's length is its own, so that it tells the eye."""
    count = int(rng.integers(40, 70))
    eyes = moeaelp.simulate(
        eyes=count, seed=int(rng.integers(10**6)), both_eyes=rng.uniform(0.3, 1)
    )
    eyes["al"] = 21 + rng.permutation(count) / 20
    eyes["iol_power"] = eyes["iol_power"].clip(lower=5)  # in a short eye, 0 D means not recorded
    eyes["operated"] = pd.Timestamp("2021-01-01") + days(rng.integers(1400, size=count))
    born = pd.Timestamp("1935-01-01") + days(rng.integers(9000, size=count + 1))
    eyes["born"] = born[eyes["patient"]]
    birthday_to_come = eyes["operated"].dt.strftime("%m%d") < eyes["born"].dt.strftime("%m%d")
    eyes["year"] = eyes["operated"].dt.year
    eyes["age"] = eyes["year"] - eyes["born"].dt.year - birthday_to_come
    return eyes.assign(follow_up_days=rng.integers(40, 181, count))


def events(eyes, rng):
    """What each of a clinic's systems knows, with rows that must not be used among the others."""
    keys = ["patient", "eye"]

    def some(share):
        return eyes.sample(frac=share, random_state=rng)

    def measured(own, day):
        return own[[*keys, *MEASURED]].assign(**{"Biometry date": own["operated"] + days(day)})

    def seen(own, day, shift):
        date = own["operated"] + days(day)
        return own[keys].assign(**{"Visit date": date, "Postop SE": own["refraction"] + shift})

    biometry = [measured(eyes, -9), measured(some(0.2).assign(acd=4.9), 30)]
    visits = [seen(eyes, eyes["follow_up_days"], 0)]
    visits += [seen(some(0.4), day, 1.5) for day in (-30, 1, 25, 181)]
    log = eyes[[*keys, "iol_power"]].assign(**{"Surgery date": eyes["operated"]})
    people = eyes[["patient", "sex"]].assign(DOB=eyes["born"]).drop_duplicates()
    return [pd.concat(biometry), log, pd.concat(visits), people]


def side_by_side(table):
    turn = table.groupby(["patient", "eye"]).cumcount()
    wide = table.assign(turn=turn).set_index(["patient", "turn", "eye"]).unstack()
    wide.columns = [f"{name} {side}" for name, side in wide]
    return wide.reset_index().drop(columns="turn")


def written(table, rng, path):
    table = table.sample(frac=1, random_state=rng).reset_index(drop=True)
    if "eye" in table and table["eye"].notna().all() and rng.random() < 0.4:
        table = side_by_side(table)
    elif "eye" in table:
        table["eye"] = table["eye"].map(dict(zip(SIDES[0], SIDES[rng.integers(4)], strict=True)))
    form = DATE_FORMS[rng.integers(5)]
    for name in table.select_dtypes("datetime"):
        table[name] = table[name].dt.strftime(form)
    number = table.pop("patient") * 13 + 7000
    spellings = [number, number.astype(float), number.astype(str).str.zfill(8)]
    table["MRN"] = spellings[rng.integers(3)]
    table = table[rng.permutation(table.columns)]
    if rng.random() < 0.5:
        return table
    table.to_csv(path, index=False, sep=",;\t"[rng.integers(3)])
    return path


def gathered(tables, rng, folder):
    """The tables as one to four files. Tables that share a file have rows of their own in it."""
    places = [0, *rng.integers(4, size=3)]
    files = [
        written(
            pd.concat([t for t, p in zip(tables, places, strict=True) if p == n]),
            rng,
            folder / f"{n}.csv",
        )
        for n in dict.fromkeys(places)
    ]
    options = {"join": files[1:], "follow_up": "21:180"}
    return moeaelp.check(files[0], **options).table


@pytest.mark.parametrize("seed", range(24))
def test_the_same_eyes_come_back(seed, tmp_path):
    rng = np.random.default_rng(seed)
    eyes = random_eyes(rng)
    found = gathered(events(eyes, rng), rng, tmp_path).sort_values("al")
    eyes = eyes.sort_values("al")
    np.testing.assert_allclose(found[COMPARED], eyes[COMPARED])
    assert found["eye"].tolist() == eyes["eye"].tolist()
    assert (pd.factorize(found["patient"])[0] == pd.factorize(eyes["patient"])[0]).all()


@pytest.mark.parametrize("seed", range(24))
def test_a_corrupted_key_gives_no_eye_anothers_values(seed, tmp_path):
    """Biometry and the implant are corrupted in any way. A visit that is moved to another operated
    eye is that eye's as far as anyone can tell, so visits get keys that fit no eye.
    """
    rng = np.random.default_rng(seed)
    eyes = random_eyes(rng)
    tables = [table.reset_index(drop=True) for table in events(eyes, rng)]
    which = seed % 3
    table, row = tables[which], rng.integers(len(eyes))
    faults = [("eye", None), ("patient", 9999)]
    if which < 2:
        faults += [("eye", {"OD": "OS", "OS": "OD"}[table.loc[row, "eye"]])]
        faults += [("patient", rng.choice(eyes["patient"]))]
    name, value = faults[rng.integers(len(faults))]
    table.loc[row, name] = value
    try:
        found = gathered(tables, rng, tmp_path).dropna(subset="al")
    except InputError as error:
        assert "disagree" in str(error)
        return
    except KeyError:  # with two lengths for an eye, check leaves the column out
        assert which == 0
        return
    own = eyes.set_index(eyes["al"].round(2)).loc[found["al"].round(2)]
    assert len(found) >= len(eyes) - 1
    np.testing.assert_allclose(found["iol_power"], own["iol_power"])
    is_final = found["follow_up_days"].to_numpy() != 25
    np.testing.assert_allclose(found["refraction"], own["refraction"] + 1.5 * ~is_final)
