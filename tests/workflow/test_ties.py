import pytest

from workflow.ties import Person, Ties, employers, organisation_domain


@pytest.mark.parametrize(
    ("email", "domain"),
    [
        ("a@CS.Uni.example", "uni.example"),
        ("a@physics.sample.ac.uk", "sample.ac.uk"),
        ("a@lab.sample.de", "sample.de"),
        ("a@GMail.com", None),
        ("a@yahoo.co.uk", None),
        ("a@vip.qq.com", None),
    ],
)
def test_domain_is_the_organisations_and_never_a_public_services(email, domain):
    assert organisation_domain(email) == domain


def test_affiliation_ignores_case_accents_word_order_and_legal_form():
    assert employers("The University of Zürich; Acme, Inc.") == employers("ACME\nZurich University")


@pytest.mark.parametrize("affiliation", ["", "Independent consultant", "Self-employed", "N/A"])
def test_having_no_employer_is_no_tie(affiliation):
    assert employers(affiliation) == set()


def test_finds_each_kind_of_tie_to_an_author():
    people = [
        Person(1, "a@acme.example", "Sample Lab"),
        Person(2, "b@eu.acme.example", ""),
        Person(3, "c@gmail.com", "sample lab"),
        Person(4, "d@gmail.com", ""),
        Person(5, "e@gmail.com", ""),
    ]
    ties = Ties(people, teams=[[1, 4]])

    assert ties.to([1]) == {2: "domain", 3: "affiliation", 4: "coauthor"}
    assert ties.to([5]) == {}


def test_the_organisation_that_most_judges_share_is_no_tie():
    people = [Person(n, f"p{n}@acme.example", "Acme") for n in range(4)]
    experts = [Person(n, f"p{n}@org{n}.example", "", judges=False) for n in range(4, 20)]

    assert Ties(people + experts, teams=[]).to([0]) == {}
