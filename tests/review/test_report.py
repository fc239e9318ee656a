from pytest import approx

from skillqg.review.desk import Desk
from skillqg.review.report import make_report
from skillqg.review.tables import report_tables
from tests.review.studies import NEW, OLD, make_study, number_of, row, side_of

WHY, BORE, WHO = "Why did the dam burst?", "What bore the <b>odd</b> words?", "Who ran the ferry?"


def vote(store, task, question, aspect, *answers):
    number = number_of(store, task, question)
    for rater, answer in zip(("one", "two", "three"), answers, strict=False):
        Desk(store, rater).judge(number, aspect, answer)
    return number


def values(shares):
    return {name: (approx(each.value), each.items) for name, each in shares.items()}


def test_a_study_without_judgements_reports_what_it_holds(tmp_path):
    store = make_study(
        tmp_path, old=OLD, new=NEW, apart=[row("Bells ring.", "What rings?", "bells")]
    )
    systems, progress = report_tables(make_report(store))
    assert systems.rows == [
        ["old", "3", "–", "–"],
        ["new", "3", "2", "1"],
        ["apart", "1", "0", "0"],
    ]
    assert progress.rows[0] == ["compare", "2", "0", "0", "0"]


def test_wins_follow_the_system_whichever_side_it_had(tmp_path):
    store = make_study(tmp_path)
    why, bore = (store.items[number_of(store, "compare", each)] for each in (WHY, BORE))
    assert side_of(why, "newsystem") != side_of(bore, "newsystem")
    vote(store, "compare", WHY, "relevance", *[side_of(why, "newsystem")] * 2)
    vote(store, "compare", BORE, "relevance", "tie", side_of(bore, "oldsystem"))
    report = make_report(store)
    found = report.compare["newsystem"]["relevance"]
    assert (found.wins.value, found.ties.value, found.losses.value) == (0.5, 0.25, 0.25)
    assert (list(report.compare), found.p_value) == (["newsystem"], 1)
    assert report.progress["compare"].model_dump() == dict(
        items=2, judged=2, finished={"one": 0, "two": 0}, disputed=1, unsettled=1
    )


def test_settling_moves_the_results_and_leaves_agreement(tmp_path):
    store = make_study(tmp_path)
    vote(store, "quality", WHO, "category", "good", "good")
    vote(store, "quality", OLD[0]["question"], "category", "garbled", "vague")
    why = vote(store, "quality", WHY, "category", "good", "holds_answer")
    before = make_report(store)
    assert values(before.quality["oldsystem"].grades)["bad"] == (0.5, 2)
    assert values(before.quality["newsystem"].good_by_question_word) == {
        "who": (1, 1),
        "why": (0.5, 1),
    }
    # They agree on 1, 2 and 2 of 3 items, where chance gives 2/9, 3/9 and 4/9.
    kappas = [before.agreement[name].kappa for name in ("category", "grade", "good_or_not")]
    assert kappas == approx([1 / 7, 1 / 2, 2 / 5])
    desk = Desk(store, "two")
    assert len(desk.begin_settling()) == 2
    desk.settle(why, "category", "good")
    after = make_report(store)
    assert values(after.quality["newsystem"].grades)["good"] == (1, 2)
    assert (after.agreement, after.progress["quality"].unsettled) == (before.agreement, 1)


def test_skill_accuracy_and_evidence(tmp_path):
    store = make_study(tmp_path)
    vote(store, "skill", WHY, "skill", "analyze", "analyze", "evaluate")
    vote(store, "skill", WHY, "evidence", [1], [0, 1], [])
    vote(store, "skill", BORE, "skill", "none")
    report = make_report(store)
    found = report.skill["newsystem"]
    assert values(found.accuracy_by_skill) == {"remember": (0, 1), "analyze": (2 / 3, 1)}
    assert (found.accuracy.value, found.chosen["none"].value) == approx((1 / 3, 1 / 2))
    assert (found.evidence_sentences, found.evidence_f1) == approx((1.5, (1 + 2 / 3) / 2))
    sentences = report.agreement["evidence_sentences"]
    assert (sentences.units, sentences.observed) == (3, approx(2 / 3))
    assert report.progress["skill"].finished == {"one": 2, "two": 1, "three": 0}


def test_knowledge_is_the_share_of_yes(tmp_path):
    store = make_study(tmp_path)
    vote(store, "knowledge", WHY, "relevant", "yes", "no", "yes")
    (table,) = (each for each in report_tables(make_report(store)) if each.title == "Knowledge")
    assert table.rows == [["newsystem", "1", "–", "66.7% [9, 97]"]]
