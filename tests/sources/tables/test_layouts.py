"""Tables as people really lay them out. In the texts, / ends a line."""

import random
import re
import shlex

import pytest

from lookalike import InputError, LookalikeError, aggregate
from lookalike.cli.main import main
from lookalike.sources.tables.judgements import read_judgements
from lookalike.sources.tables.mappings import read_mapping_with_lines
from lookalike.tasks.judgements.aggregate import wins

ORDER = ["x.jpg", "y.jpg", "z.jpg"]
# Each says x > y twice, and y > z and x > z once.
WINS = [[0, 2, 1], [0, 0, 1], [0, 0, 0]]
SAME_VOTES = [
    "judge,image,score/p,x.jpg,7/p,y.jpg,4/p,z.jpg,2/q,x.jpg,5/q,y.jpg,3/q,z.jpg,/q,w.jpg,NA/r,x.jpg,#N\\A/,,-",
    "judge,image,score/P.,x.jpg,70%/p,y.jpg,9.5 %/p,z.jpg,0/q,x.jpg,100%/q,y.jpg,3%",
    "judge,image,score/p,x.jpg,7/p,y.jpg,4/p,z.jpg,2/q,x.jpg,5/q,y.jpg,3/Total,,21/Mean,x.jpg,6/Mean,z.jpg,2",
    "judge,trial,image,charm,comment/p,1,z.jpg,2,/p,2,y.jpg,4,odd/p,3,x.jpg,7,/q,1,x.jpg,5,/q,2,y.jpg,3,",
    "judge,image,Final rank/p,x.jpg,1/p,y.jpg,2/p,z.jpg,3/q,x.jpg,1/q,y.jpg,2",
    # A column for each judge
    "image,p,q/,-,-/x.jpg,\uff17\uff0e\uff15,5/y.jpg,4,3/z.jpg,2,",
    "No.,Photo,Category,Max,Ida,Comments/1,x.jpg,cat,7,5,/2,y.jpg,dog,4,3,2/3,z.jpg,cat,2,n\\a,",
    "image,p,q,Total/x.jpg,7,5,12/y.jpg,4,3,7/z.jpg,2,,2/Total,13,8,21/Average,4.3,4,7/SD,2.5,1.4,5",
    "image;p;q;Mean;SD;N/x.jpg;7;5,5;6,25;1;2/y.jpg;4;3;3,5;0,7;2/z.jpg;2;;2;;1/;13;8,5;11,75;;",
    "Lfd,image,p,q/1,z.jpg,2,/2,y.jpg,4,3/3,x.jpg,7,5",
    "name,rank_p,rank_q/x.jpg,1,1/y.jpg,2,2/z.jpg,3,",
    '"","p","q"/"x.jpg",7,5/"y.jpg",4,3/"z.jpg",2,NA',
    '"p" "q"/"x.jpg" 7 5/"y.jpg" 4 3/"z.jpg" 2 NA',
    "Participant:,all//image,1,2/x.jpg,7,5/y.jpg,4,3/z.jpg,2,",
    # A column for each image
    "Timestamp,Email Address,Age,x.jpg,y.jpg,z.jpg,Anything else?/1 May,p@example.org,31,7,4,2,no/2 May,,45,5,3,,",
    "Timestamp,Score,How good? [z.jpg],How good? [x.jpg],How good? [y.jpg]/1 May,0,2,7,4/1 May,0,,5,3/Average,,2,6,3.5",
    "ID,Start time,Email,Name,Is x.jpg good?,Rate it: y.jpg,z.jpg (1-7)/1,9:00,anonymous,,7,4,2/2,9:05,anonymous,,5,3,",
    "Timestamp,Rank them [x.jpg],Rank them [y.jpg],Rank them [z.jpg]/1 May,1,2,3/2 May,1,2,",
    "rater,x.jpg,y.jpg,z.jpg,Comment on x.jpg/p,7,4,2,fine/q,5,3,-,",
    "Zeitstempel;Wie schön? [x.jpg];Wie schön? [y.jpg];Wie schön? [z.jpg]/1. Mai;7;4;2/2. Mai;5;3;",
    "x.jpg,y.jpg,z.jpg/7,4,2/5,3,",
    ",x.jpg,y.jpg,z.jpg/p,7,4,2/q,5,3,",
    # Pairs
    "left,right,winner/x.jpg,y.jpg,x.jpg/y.jpg,x.jpg,X.JPG/z.jpg,y.jpg,y.jpg/x.jpg,z.jpg,x.jpg/x.jpg,z.jpg,tie",
    "id,user,image_a,image_b,choice/1,p,x.jpg,y.jpg,A/2,q,y.jpg,x.jpg,b/3,p,z.jpg,y.jpg,B/4,p,x.jpg,z.jpg,A/5,p,x.jpg,z.jpg,",
    "A,B,Winner,Count/y.jpg,x.jpg,Right,2/y.jpg,z.jpg,left,1/z.jpg,x.jpg,right,1/z.jpg,z.jpg,left,1/z.jpg,x.jpg,draw,9",
    "Image 1,Image 2,Response/x.jpg,y.jpg,1/y.jpg,x.jpg,2/z.jpg,y.jpg,2/x.jpg,z.jpg,1/y.jpg,z.jpg,NA",
    "model_a,model_b,winner/x.jpg,y.jpg,model_a/y.jpg,x.jpg,model_b/z.jpg,y.jpg,model_b/x.jpg,z.jpg,model_a",
    '"winner"\t"loser"/"1"\t"x.jpg"\t"y.jpg"/"2"\t"x.jpg"\t"y.jpg"/"5"\t"y.jpg"\t"z.jpg"/"6"\t"x.jpg"\t"z.jpg"/"7"\tNA\tNA',
    "winner\tloser\tn/1\tx.jpg\ty.jpg\t2/2\ty.jpg\tz.jpg\t1/3\tx.jpg\tz.jpg\t1",
    "winner,loser,result/x.jpg,y.jpg,win/x.jpg,y.jpg,win/y.jpg,z.jpg,win/x.jpg,z.jpg,win/z.jpg,x.jpg,Draw",
    "winner,loser,count/x.jpg,y.jpg,2/y.jpg,z.jpg,1/x.jpg,z.jpg,1/NA,x.jpg,1/Total,,4",
    "winner,loser/x.jpg,y.jpg/X.JPG,y.jpg/y.jpg,z.jpg/x.jpg,z.jpg",
]
SAME_ORDER = [
    "image,win,lose/z.jpg,1,9/x.jpg,3,0/y.jpg,6,4/w.jpg,0,0/Total,10,13",
    "name,Wins,Losses,Draws/y.jpg,1,1,2/z.jpg,2,5,0/x.jpg,2,0,1",
    "file,winner,loser/y.jpg,2,3/x.jpg,4,1/z.jpg,0,5",
    "image,n_wins,Number of losses/y.jpg,2,3/x.jpg,4,1/z.jpg,0,5",
    "No.,image,likes/1,z.jpg,5/20,y.jpg,6/300,x.jpg,7",
    "image,yes,no/y.jpg,2,3/x.jpg,4,1/z.jpg,0,5",
    "photo,likes,dislikes/y.jpg,20,30/x.jpg,4,1/z.jpg,,500",
    "image,score/x.jpg,6/y.jpg,5/z.jpg,2/Összesen,13",
    "image,score/x.jpg,6/y.jpg,5/cats total,11/z.jpg,2/Grand Total:,13",
    "image,mean,sd,n/x.jpg,6,1,9/y.jpg,5,2,30/z.jpg,2,3,40",
    "image,mean,valence,arousal/x.jpg,6,1,1/y.jpg,5,2,2/z.jpg,2,3,3",
    "id,name,score/1,z.jpg,1/2,y.jpg,2/3,x.jpg,3",
    "judge,image,position,date/p,x.jpg,1,May/p,y.jpg,2,May/p,z.jpg,3,May",
]
# The table, the doubt, and options that settle it.
DOUBTS = [
    (
        "participant,image,position,liking/p,z.jpg,1,1/p,y.jpg,2,4/p,x.jpg,3,7",
        "'position' or 'liking'",
        "--score-column liking",
    ),
    ("image,p,q/x.jpg,1,1/y.jpg,2,2/z.jpg,3,3", "scores .* or ranks", "--rank-column '*'"),
    ("Timestamp,x.jpg,y.jpg,z.jpg/1 May,3,2,1/2 May,3,1,1", "scores .* or ranks", "--score-column '*'"),
    ("image,preference/x.jpg,1/y.jpg,2/z.jpg,3", "count the images from 1", "--rank-column preference"),
    ("image,losses/x.jpg,0/y.jpg,2/z.jpg,7", "suggests ranks", "--rank-column losses"),
    ("image,Grade (1 = best)/x.jpg,1/y.jpg,4/z.jpg,5", "both ways", "--rank-column 'Grade (1 = best)'"),
    ("image,ranking (5: best)/x.jpg,5/y.jpg,4/z.jpg,1", "both ways", "--score-column 'ranking (5: best)'"),
    ("image,p,q,Mark/x.jpg,7,6,1/y.jpg,4,3,2/z.jpg,2,1,4", "'Mark' or 'p' or 'q'", "--score-column p,q,mark"),
    ("image,p,q,views/x.jpg,7,6,1/y.jpg,4,3,20/z.jpg,2,1,400", "'views' has larger", "--score-column p,q"),
    ("image,pro,contra/x.jpg,4,1/y.jpg,2,3/z.jpg,0,5", "judges, or count votes", "--score-column pro"),
    ("image,avg_place,n/x.jpg,1.2,9/y.jpg,2,9/z.jpg,2.8,9", "different things", "--rank-column avg_place"),
    ("image,Mean (rank)/x.jpg,1.2/y.jpg,2/z.jpg,2.8", "suggests ranks", "--rank-column 'Mean (rank)'"),
    ("image,wins,games/x.jpg,7,9/y.jpg,4,9/z.jpg,2,9", "judges, or count votes", "--score-column wins"),
    ("image,1,2,3/x.jpg,3,3,3/y.jpg,2,2,2/z.jpg,0,1,1", "judges, or count votes", "--score-column '*'"),
    (
        "Timestamp,Charm [x.jpg],Charm [y.jpg],Charm [z.jpg],Wit [x.jpg]/1 May,7,4,2,0",
        "several columns ask about 'x.jpg'",
        "--score-column 'Charm*'",
    ),
    ("left,right,winner/x.jpg,y.jpg,0/z.jpg,y.jpg,1", "line 2: '0'", "--choices 0,1"),
    ("left,right,result/x.jpg,y.jpg,1/z.jpg,y.jpg,0/x.jpg,z.jpg,0.5", "line 3: '0'", "--choices 1,0,0.5"),
    ("name,p,q/x,7,5/y,4,3/z,2,2", "may be images, .* or judges", "--image-column name"),
    ("name,x,y,z/p,7,4,2/q,5,3,2", "may be images, .* or judges", "--judge-column name"),
    ("team,win,lose/x,4,1/y,2,3/z,0,5", "counts or images", "--wins-column win --image-column team"),
    (
        "judge,thing,round,charm/p,x,1,7/p,y,1,4/p,z,1,2",
        "may not be images",
        "--image-column thing --score-column charm",
    ),
]


@pytest.fixture
def saved(tmp_path):
    def saved(text, encoding="utf-8"):
        path = tmp_path / "table.csv"
        path.write_text(text.replace("/", "\n").replace("\\", "/"), encoding, "surrogateescape")
        return path

    return saved


def order(source, **columns):
    return [item.id for item in aggregate(source, columns=columns).ranking]


@pytest.mark.parametrize("text", SAME_VOTES)
def test_layouts_give_the_votes_of_the_clean_table(saved, text):
    assert aggregate(saved(text)).ranking == list(zip(ORDER, (1, 2, 3), strict=True))
    if "X.JPG,y" not in text:
        assert wins(read_judgements(saved(text))).toarray().tolist() == WINS


@pytest.mark.parametrize("text", SAME_ORDER)
def test_summaries_give_the_right_order(saved, text):
    assert order(saved(text)) == ORDER


@pytest.mark.parametrize(("text", "doubt", "options"), DOUBTS)
def test_a_doubt_is_refused_with_the_option_that_settles_it(saved, capsys, text, doubt, options):
    assert main(["aggregate", str(saved(text))]) == 1
    message = capsys.readouterr().err
    assert re.search(doubt, message)
    assert options.split()[0] in message
    assert main(["aggregate", str(saved(text)), "--csv", *shlex.split(options)]) == 0
    assert [line[2] for line in capsys.readouterr().out.splitlines()[1:]] == ["x", "y", "z"]


def test_forms_name_their_judges(saved):
    text = "Timestamp,Your name,x.jpg,y.jpg/1 May,p,7,4/2 May,,5,3"
    assert read_judgements(saved(text)).judges == ["line 3", "p"]
    assert list(aggregate(saved("image,p,q/x.jpg,7,3/y.jpg,4,5"), judges="q").agreement) == ["q"]


def test_numbered_images_are_told_from_sides_and_counts(saved):
    assert order(saved("left,right,winner/7,1,1/7,9,7")) == ["1", "7", "9"]
    assert order(saved("left,right,winner/7,1,2/7,9,1")) == ["1", "7", "9"]
    assert order(saved("id,winner,loser/1,5,6/2,6,7")) == order(saved("win,lose/5,6/6,7")) == ["5", "6", "7"]
    with pytest.raises(InputError, match="images or sides; give --choices names"):
        order(saved("left,right,winner/2,1,1"))
    assert order(saved("left,right,winner/2,1,1"), choices="names") == ["1", "2"]
    assert order(saved("left,right,winner/2,1,1"), choices="1,2") == ["2", "1"]
    assert order(saved("left,right,winner/a,b,a/b,c,b")) == ["a", "b", "c"]


def test_a_total_among_plain_names_must_add_up(saved):
    assert order(saved("image,score/oak,4/elm,2/Total,6")) == ["oak", "elm"]
    with pytest.raises(InputError, match=r"line 4: 'Total' may be an image.*--image-column"):
        order(saved("image,score/oak,4/elm,2/Total,5"))
    assert order(saved("image,score/oak,4/elm,2/Total,5"), image="image") == ["Total", "oak", "elm"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,score/x.jpg,45%/y.jpg,20", "line 3: '20' .* may be 20% or 2000%"),
        ("image,p,q/x.jpg,7,5/y.jpg,4,good/z.jpg,2,1", "line 3: 'good' in the column 'q' is not a number"),
        ("Timestamp,x.jpg,y.jpg/1 May,good,bad", "line 2: '.*' in the column .* is not a number"),
        ("image,score/x.jpg,NA/y.jpg,", "no number under 'score'"),
        (",x.jpg,y.jpg/x.jpg,0,5/y.jpg,1,0", "matrix of votes"),
        ("left,right,winner/x.jpg,y.jpg,x.jpg/x.jpg,y.jpg,z.jpg", "line 3: 'z.jpg' .* not one of the two images"),
        ("x.jpg,y.jpg/y.jpg,z.jpg", "is not a header"),
        ("image,wins,losses/x.jpg,1,-1", "line 2: .* below 0"),
    ],
)
def test_mistakes_are_named(saved, text, message):
    with pytest.raises(InputError, match=message):
        aggregate(saved(text))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    "text",
    [
        "image,score/thé.jpg,4/y.jpg,2",
        "judge,image,score/Noé,x.jpg,4/Noé,y.jpg,2",
        "image,Noé,q/x.jpg,7,5/y.jpg,4,3",
        "rater,thé.jpg,y.jpg/p,7,4",
        "image;score/x.jpg;4\xa0000/y.jpg;2",
        "winner,loser,tie,judge/x.jpg,y.jpg,0,Noé",
    ],
)
def test_another_encoding_is_named(saved, text, encoding):
    with pytest.raises(InputError, match=r"not UTF-8 .*Windows-1252 or UTF-16; save"):
        aggregate(saved(text, encoding))


def test_our_own_votes_keep_every_name(saved):
    names = ["NA", "Total", "x.jpg", "X.jpg", "-", "th\udce9.jpg", "y.jpg"]
    rows = [("winner", "loser", "tie", "judge"), *((*names[at : at + 2], "0", "Mean") for at in range(6))]
    assert order(rows) == names
    consensus = aggregate(saved("/".join(map(",".join, rows))))
    assert [item.id for item in consensus.ranking] == names
    assert "another encoding than UTF-8" in consensus.notes[0]


def test_spellings_are_one_image_unless_they_are_compared(saved):
    assert order(saved("winner,loser/x,thé/x,thé/the\u0301,z")) == ["x", "thé", "z"]
    assert order(saved("winner,loser/x.jpg,X.jpg/X.jpg,y.jpg")) == ["x.jpg", "X.jpg", "y.jpg"]
    assert order(saved("winner,loser/A,b/b,a")) == ["A", "b", "a"]


def test_damaged_layouts_give_a_result_or_a_one_line_error(saved):
    chance = random.Random(0)
    texts = [*SAME_VOTES, *SAME_ORDER, *(text for text, _, _ in DOUBTS)]
    tokens = [re.split(r"([,;/\t])", text) for text in texts]
    pieces = [*sorted({token for each in tokens for token in each}), '"', "1e308", "\udce9", "/", "/", ",", ","]
    options = [{}] * 8 + [{"score": "*"}, {"rank": "p,q"}, {"choices": "1,2"}, {"judge": "name"}, {"wins": "p"}]
    for _ in range(1500):
        parts = list(chance.choice(tokens))
        for _ in range(chance.randint(1, 4)):
            start = chance.randrange(chance.choice([8, len(parts) + 1]))
            parts[start : start + chance.choice([0, 1, 1, 2, 9])] = [chance.choice(["", chance.choice(pieces)])]
        path, columns = saved("".join(parts)), chance.choice(options)
        for reader, argument in ((read_judgements, columns), (read_mapping_with_lines, ["score", "p"])):
            try:
                reader(path, argument)
            except LookalikeError as error:
                assert "\n" not in str(error), parts  # noqa: PT017
