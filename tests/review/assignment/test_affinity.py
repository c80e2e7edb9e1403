from review.assignment.affinity import Profile, affinities


def test_each_kind_of_overlap_earns_its_own_points():
    task = Profile({"1.1"}, {1}, {"17-2011.00", "17-2141.00"}, "Turbine blade")
    reviewers = [
        Profile({"1.1", "6.2"}, {1, 6}),
        Profile({"1.2"}, {1}),
        Profile(occupations={"17-2011.00"}),
        Profile(text="BLADE, turbine."),
        Profile(text="Tariff ledger"),
        task,
    ]

    assert affinities([task], reviewers).tolist() == [[600, 150, 75, 250, 0, 1000]]


def test_blank_profiles_have_no_affinity():
    assert affinities([Profile()], [Profile(), Profile()]).tolist() == [[0, 0]]
