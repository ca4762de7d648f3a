# SPDX-License-Identifier: BSD-2-Clause
"""What Pyroscope and Parca demand of a profile, as read in their sources. Neither is run.

Pyroscope: pkg/validation (validate.go, and the defaults in limits.go) and the distributor, which
makes a series of each set of labels. Parca: pkg/normalizer, and the parser of its queries.
"""

import gzip
import io
import re

from tests.support.pprof import FUNCTION, LOCATION, MAPPING, PERIOD_TYPE, SAMPLE, SAMPLE_TYPE
from tests.support.pprof import STRING, fields_of, read_varint

PROMETHEUS_NAME = re.compile(rb"[A-Za-z_]\w*")
TIME, DURATION = 9, 10
# Alloy and Pyroscope add __name__, service_name, job, instance and a few of their own.
MOST_LABELS = 30 - 8


def numbers(values):
    """A repeated field, packed or not."""
    for value in values:
        stream = io.BytesIO(value) if isinstance(value, bytes) else None
        if not stream:
            yield value
        while stream and stream.tell() < len(value):
            yield read_varint(stream)


def is_utf8(text):
    return text.decode(errors="ignore").encode() == text


class Upload:
    def __init__(self, gzipped):
        self.data = gzip.decompress(gzipped)
        self.fields = fields_of(self.data)
        self.strings = self.fields[STRING]
        self.samples = self.entries(SAMPLE)
        self.types = self.entries(SAMPLE_TYPE) + self.entries(PERIOD_TYPE)

    def entries(self, number):
        return [fields_of(entry) for entry in self.fields[number]]

    def text(self, entry, number):
        return self.strings[entry[number][0]] if entry[number] else b""

    def labels(self, sample):
        """Those with text, as pairs. Neither store makes a series of a number."""
        labels = map(fields_of, sample[3])
        return [(self.text(each, 1), self.text(each, 2)) for each in labels if each[2]]

    def shared_rules(self):
        nr_types, nr_locations = len(self.fields[SAMPLE_TYPE]), len(self.fields[LOCATION])
        names = [(self.text(each, 1), self.text(each, 2)) for each in self.types]
        yield "string 0 is empty", self.strings[0] == b""
        yield "it has a time and a duration", self.fields[TIME] and self.fields[DURATION]
        yield "it has a period type", len(self.fields[PERIOD_TYPE]) == 1
        yield "types differ", len(set(names[:nr_types])) == nr_types
        for name in (part for pair in names for part in pair):
            yield "a query can name each type", PROMETHEUS_NAME.fullmatch(name)
        for sample in self.samples:
            values, labels = list(numbers(sample[2])), self.labels(sample)
            yield "a value for each type", len(values) == nr_types
            yield "no negative value", max(values) < 2**63
            yield "locations exist", all(0 < each <= nr_locations for each in numbers(sample[1]))
            yield "labels differ", len(dict(labels)) == len(labels)
            yield "labels have plain names", all(PROMETHEUS_NAME.fullmatch(n) for n, _ in labels)

    def pyroscope_rules(self):
        yield "at most 4 MiB", len(self.data) <= 4 << 20
        yield "at most 16,000 samples", len(self.samples) <= 16000
        for each in self.entries(SAMPLE_TYPE):
            yield "no hyphen in a type", b"-" not in self.text(each, 1)
        for text in self.strings:
            # It keeps a string's last 65,535 bytes, and only then looks at them.
            cut_anywhere = len(text) > 65535 or text is self.strings[1]
            yield "UTF-8", text.isascii() if cut_anywhere else is_utf8(text)
        for labels in map(self.labels, self.samples):
            yield "few labels", len(labels) <= MOST_LABELS
            yield "short labels", all(len(text) <= 2048 for _, text in labels)

    def parca_rules(self):
        for table in (MAPPING, LOCATION, FUNCTION):
            ids = [entry[1][0] for entry in self.entries(table)]
            yield "ids count from 1", ids == list(range(1, len(ids) + 1))
        nr_mappings, nr_functions = len(self.fields[MAPPING]), len(self.fields[FUNCTION])
        for location in self.entries(LOCATION):
            functions = [fields_of(line)[1][0] for line in location[4]]
            yield "mappings exist", all(each <= nr_mappings for each in location[2])
            yield "functions exist", all(0 < each <= nr_functions for each in functions)

    def broken_rules(self):
        rules = (*self.shared_rules(), *self.pyroscope_rules(), *self.parca_rules())
        return {rule for rule, holds in rules if not holds}
