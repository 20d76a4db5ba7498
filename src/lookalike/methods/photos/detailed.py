"""What `auto` picks where there are pages: the search for photos, and a search within the images at full detail."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms
from lookalike.arrays import take
from lookalike.features.local import LOCAL
from lookalike.features.summary import SUMMARY
from lookalike.methods.base import Corpus, Features, Hits, Layout, Part, Selection, merged
from lookalike.methods.photos.hamming import VOCABULARY
from lookalike.methods.photos.locating import OTHER_WORDS, PAGE_WORDS, Locator
from lookalike.methods.photos.photos import Photos
from lookalike.methods.photos.verification import LEAST_INLIERS, Correspondences, correspondences, hit_fields

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture

_INLIER_WEIGHT, _CHANCE_INLIERS = 4.0, 3
"""On the scale of a fusion. The fewest inliers that verify a hit thus outweigh any mere likeness."""
_RIVALS = 2
"""Of how many places in an image the best is taken."""


@dataclass(frozen=True, kw_only=True)
class Detailed(Photos):
    """A query needs no detail of its own: its local features are matched with those of every scale."""

    of_all: bool = False
    """Whether the images that are not pages are indexed at full detail too."""

    @property
    def _words(self) -> tuple[Layout, ...]:
        return (PAGE_WORDS, OTHER_WORDS) if self.of_all else (PAGE_WORDS,)

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return (*super().layouts, *self._words)

    def evidence(self, corpus: Corpus, queries: Features, selection: Selection) -> list[Hits]:
        sizes, model = queries[SUMMARY]["size"], corpus.model(VOCABULARY)
        locators = [Locator(take(queries[LOCAL], np.array([row])), size, model) for row, size in enumerate(sizes)]
        within = map(merged, zip(*corpus.map(self._scan, locators), strict=True))
        return list(map(_stronger, super().evidence(corpus, queries, selection), within))

    def _scan(self, part: Part, locators: list[Locator]) -> list[Hits]:
        lists = []
        for locator in locators:
            best = {
                int(part.positions[row]): found[0]
                for row, found in locator.in_part(part, self._words, part.live, _RIVALS)
            }
            inliers = np.array([len(found.in_a) for found in best.values()])
            fields = {
                position: hit_fields(found) for position, found in best.items() if len(found.in_a) >= LEAST_INLIERS
            }
            lists.append(Hits(np.array(list(best), np.int64), _INLIER_WEIGHT * (inliers - _CHANCE_INLIERS), fields))
        return lists

    def correspondences(self, a: "Picture", b: "Picture") -> Correspondences:
        """Of a with the whole of b, or within b, whichever are more."""
        found = [correspondences(a, b)]
        locator = Locator(LOCAL.extract(a), a.size, None)
        for layout in self._words:
            features = layout.extractor.extract(b)
            file = algorithms.local.codes.one_list(len(features["codes"]))
            for _, places in locator.in_images(features, file, np.array([b.size]), np.array([True]), _RIVALS):
                found += [place for place in places if len(place.in_a) >= LEAST_INLIERS]
        return max(found, key=lambda each: len(each.in_a))


def _stronger(whole: Hits, within: Hits) -> Hits:
    """Each image's higher score, with the outline that goes with it, or else the other."""
    both = merged([whole, within]).in_order()
    hits = both.at(np.unique(both.positions, return_index=True)[1])
    is_weaker = within.scores < hits.scores[hits.positions.searchsorted(within.positions)]
    kept = {at: whole.details[at] for at in within.positions[is_weaker].tolist() if at in whole.details}
    return hits._replace(details={**hits.details, **kept})
