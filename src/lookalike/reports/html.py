"""One self-contained page for the result of each command."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lookalike.api.collection import Collection, CollectionLike, as_queries
from lookalike.errors import InputError
from lookalike.reports.layout import MAX_PICTURES, Card, Finder, Report, Row, Table
from lookalike.reports.names import short_names
from lookalike.reports.spots import spot_report as spot_report
from lookalike.reports.thumbnails import data_uri
from lookalike.sources.picture import ImageId, Picture, Region
from lookalike.sources.source import open_source
from lookalike.sources.tables.writing import readable, readable_bytes
from lookalike.tasks.copies.results import Copy, Duplicates, Group, totals_of
from lookalike.tasks.judgements.names import Names
from lookalike.tasks.queries import Images, Target, all_images
from lookalike.tasks.search import Hit, Results

if TYPE_CHECKING:
    from lookalike.tasks.evaluate import Evaluation
    from lookalike.tasks.judgements.aggregate import Consensus
    from lookalike.tasks.judgements.rank import RankedImage, Ranking
    from lookalike.tasks.match import Match, Matching

_ROW_CARDS = 50
_RANK_MATCHES = 3
_SHOWN_KS = 10


def _hit_card(collection: Collection, rank: int, hit: Hit) -> Card:
    lines = [f"score {readable(hit.score)}"]
    if hit.inliers:
        lines.append(f"{hit.inliers:,} matching details" + (", mirrored" if hit.mirrored else ""))
    return Card(collection.picture, hit.id, rank, lines, outline=hit.outline)


def search_report(
    results: Sequence[Results], queries: Collection | Images, collection: Collection, region: Region | None = None
) -> str:
    find = as_queries(queries, region, Target(collection.engine)).picture
    most = max(_ROW_CARDS, MAX_PICTURES // max(1, len(results)) - 1)
    part = [] if region is None else [f"region {','.join(map(str, region))}"]
    folders = short_names(collection.source.roots)

    def row(hits: Results) -> Row:
        cards = [_hit_card(collection, rank, hit).within(folders) for rank, hit in enumerate(hits[:most], 1)]
        return Row([Card(find, hits.query, "query", part, True), *cards], 1 + len(hits), "" if hits else "No hits.")

    method = f", by {results[0].method}" if results else ""
    summary = f"The most alike of {len(collection):,} images for each query{method}, best first."
    return Report("Search", summary, map(row, results), len(results), "queries").render()


def _dimensions(image: Group | Copy) -> str:
    return f"{image.width}×{image.height}" + (f", {readable_bytes(image.bytes)}" if image.bytes else "")


def duplicates_report(groups: Sequence[Group], collection: Collection, other: Collection | None = None) -> str:
    folders = short_names(collection.source.roots) | short_names(() if other is None else other.source.roots)

    def copy_card(copy: Copy) -> Card:
        lines = [_dimensions(copy), f"{'Spare' if copy.is_spare else 'Stays'}: {copy.reason}"]
        if copy.is_better:
            lines.append("better than the one kept")
        return Card(collection.picture, copy.id, copy.kind, lines)

    def row(group: Group) -> Row:
        keep = Card((collection if other is None else other).picture, group.keep, "keep", [_dimensions(group)], True)
        cards = [keep, *map(copy_card, group.copies[:_ROW_CARDS])]
        return Row([card.within(folders) for card in cards], 1 + len(group.copies))

    summary = f"{totals_of(Duplicates(groups), len(collection))} No file was changed."
    notes = [] if other is None else ["The images to keep are those of the other collection."]
    return Report("Duplicates", summary, map(row, groups), len(groups), "groups", notes).render()


def match_report(matching: "Matching", queries: Collection | Images, collection: Collection) -> str:
    find = as_queries(queries, target=Target(collection.engine)).picture

    def row(pair: "Match") -> Row:
        query = Card(find, pair.query, "query", is_lead=True)
        if pair.match is None:
            return Row([query], 1, "No match.")
        return Row([query, Card(collection.picture, pair.match, "match", [f"score {readable(pair.score)}"])], 2)

    paired = sum(pair.match is not None for pair in matching)
    summary = f"{paired:,} of {len(matching):,} queries have an image of their own, by {matching.method}."
    tables = [Table("Images that no query got", ["image"], [[id] for id in matching.unmatched])]
    return Report("Match", summary, map(row, matching), len(matching), "queries", tables=tables).render()


def _proof(result: "Consensus | Ranking") -> str:
    proof = "proven optimal" if result.optimal else f"no order costs less than {result.lower_bound:,.10g}"
    return f"Best first. The cost, in overruled votes, is {result.cost:,.10g}: {proof}."


def _finder_by_name(images: CollectionLike) -> Finder:
    """A table may name an image without its folder or suffix."""
    opened = as_queries(images) if isinstance(images, Collection) else all_images(open_source(images))
    ids, names, find = opened.names, Names(opened.names, []), opened.picture

    def found(name: ImageId) -> Picture:
        if len(places := names.candidates(name)) != 1:
            raise InputError(f"no one image is named {name}")
        return find(ids[places[0]])

    return found


def aggregate_report(consensus: "Consensus", images: CollectionLike | None = None) -> str:
    ranking, rows = consensus.ranking, []
    if images is not None:
        find = _finder_by_name(images)
        rows = [Row([Card(find, item.id, item.rank) for item in ranking[:MAX_PICTURES]], len(ranking))]
    tables = [
        Table("Order", ["rank", "item"], [(item.rank, item.id) for item in ranking]),
        Table("Judges", ["judge", "share of preferences followed"], list(consensus.agreement.items())),
    ]
    return Report("Consensus", _proof(consensus), rows, notes=consensus.notes, tables=tables).render()


def rank_report(ranking: "Ranking", new: Collection | Images, judged: Collection) -> str:
    find = as_queries(new, target=Target(judged.engine)).picture

    def row(image: "RankedImage") -> Row:
        shown = image.matches[:_RANK_MATCHES]
        matches = [Card(judged.picture, each.id, "judged", [f"weight {readable(each.weight)}"]) for each in shown]
        remark = "" if image.evidence else "No evidence: placed in the middle."
        return Row([Card(find, image.id, image.rank, is_lead=True), *matches], 1 + len(image.matches), remark)

    scored = [(name, *each) for name, each in ranking.truth._asdict().items() if each] if ranking.truth else []
    tables = [
        Table("Groups", ["group", "mean rank", "size", "spread"], ranking.groups),
        Table("Against the truth", ["of", "size", "share of pairs", "Kendall's τ"], scored),
    ]
    summary = f"Each new image, with the judged images that vote for it. {_proof(ranking)}"
    rows, count = map(row, ranking.ranking), len(ranking.ranking)
    return Report("Ranking", summary, rows, count, "images", ranking.notes, tables).render()


def evaluate_report(evaluations: Sequence["Evaluation"]) -> str:
    from lookalike.reports import figures, plots

    first = evaluations[0]
    ks = sorted({1, *list(first.precision_at)[:: -1 - (len(first.precision_at) - 1) // _SHOWN_KS]})
    rows = [
        (each.method, each.picked, *map(each.precision_at.get, ks), each.map, each.seconds_per_query * 1000)
        for each in evaluations
    ]
    table = Table("Methods", ["method", "ran as", *(f"P@{k}" for k in ks), "mAP", "ms/query"], rows)
    plot = data_uri(figures.encoded(plots.precision_plot(evaluations), "png"), "image/png")
    summary = "A hit is relevant if it has the query's label."
    return Report("Evaluation", summary, tables=[table], plot=plot).render()
