"""Pairs to judge, votes, and the consensus."""

from fastapi import APIRouter, Response

from lookalike.errors import UsageError
from lookalike.tasks.judgements.asking import DEFAULT_JUDGE
from lookalike.web.messages import Count, Received, Start, answer, download

router = APIRouter()


@router.get("/pair")
def next_pair(call: Received) -> Response:
    judging = call.site.judging
    return answer({"pair": judging.next_pair(), "votes": len(judging.votes()), "file": str(judging.path)})


@router.post("/vote")
def vote(call: Received, tie: bool = False, judge: str = DEFAULT_JUDGE, undo: bool = False) -> Response:
    judging = call.site.judging
    (judging.undo if undo else judging.vote)(call.id("winner"), call.id("loser"), tie=tie, judge=judge)
    return next_pair(call)


@router.post("/skip")
def skip(call: Received) -> Response:
    call.site.judging.skip(call.id("first"), call.id("second"))
    return next_pair(call)


@router.get("/consensus")
def consensus(call: Received, start: Start = 0, count: Count = 60) -> Response:
    found = call.site.judging.consensus().to_json()
    return answer(found | {"ranking": found["ranking"][start : start + count], "total": len(found["ranking"])})


@router.get("/votes.csv")
def export(call: Received) -> Response:
    judging = call.site.judging
    if not judging.votes():
        raise UsageError("there are no votes yet")
    return download(judging.export(), "votes.csv")
