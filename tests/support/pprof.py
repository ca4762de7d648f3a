# SPDX-License-Identifier: BSD-2-Clause
"""A pprof file's fields by their numbers, read without the tool's own schema."""

import gzip
import io
from collections import defaultdict

SAMPLE_TYPE, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING, PERIOD_TYPE = 1, 2, 3, 4, 5, 6, 11
HAS_LENGTH = 2


def read_varint(stream):
    number = shift = 0
    while (byte := stream.read(1)[0]) & 0x80:
        number |= (byte & 0x7F) << shift
        shift += 7
    return number | byte << shift


def fields_of(data):
    """The list of values of each field."""
    stream, fields = io.BytesIO(data), defaultdict(list)
    while stream.tell() < len(data):
        tag, value = read_varint(stream), read_varint(stream)
        fields[tag >> 3].append(stream.read(value) if tag & 7 == HAS_LENGTH else value)
    return fields


class Message:
    def __init__(self, gzipped):
        self.fields = fields_of(gzip.decompress(gzipped))
        self.strings = [text.decode() for text in self.fields[STRING]]

    def table(self, number):
        """Each entry has the first value of each of its fields, or 0."""
        return [
            defaultdict(int, {key: values[0] for key, values in fields_of(entry).items()})
            for entry in self.fields[number]
        ]

    def sample_types(self):
        return [self.strings[entry[1]] for entry in self.table(SAMPLE_TYPE)]
