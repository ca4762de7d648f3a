// SPDX-License-Identifier: BSD-2-Clause
#include "serve/metrics/exposition.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"

static void print_value(FILE *file, const char *raw)
{
	CLEANUP(freep) char *text = must(text_escape(raw, SPELL_DATA));

	for (const char *at = text; *at; at++) {
		if (strchr("\\\"\n", *at))
			fputc('\\', file);
		fputc(*at == '\n' ? 'n' : *at, file);
	}
}

char *labels_format(const char *const *names, const char *const *values, size_t count)
{
	const char *comma = "";
	char *text;
	size_t size;
	FILE *file = must(open_memstream(&text, &size));

	for (size_t i = 0; i < count; i++) {
		if (!values[i])
			continue;
		fprintf(file, "%s%s=\"", comma, names[i]);
		print_value(file, values[i]);
		fputc('"', file);
		comma = ",";
	}
	must_succeed(ferror(file) || fclose(file));
	return text;
}

static void begin_sample(struct family *family, struct labels labels)
{
	const char *name = family->name;
	FILE *file = family->file;
	char separator = '{';

	if (!family->begun)
		fprintf(file, "# HELP cacheblame_%s %s\n# TYPE cacheblame_%s %s\n", name,
			family->help, name, strstr(name, "_total") ? "counter" : "gauge");
	family->begun = true;
	fputs("cacheblame_", file);
	fputs(name, file);
	for (size_t i = 0; i < ARRAY_SIZE(labels.pieces) && labels.pieces[i]; i++) {
		fputc(separator, file);
		fputs(labels.pieces[i], file);
		separator = ',';
	}
	fputs(separator == ',' ? "} " : " ", file);
}

void sample_count(struct family *family, struct labels labels, uint64_t count)
{
	begin_sample(family, labels);
	fprintf(family->file, "%" PRIu64 "\n", count);
}

void sample_seconds(struct family *family, struct labels labels, uint64_t ns)
{
	begin_sample(family, labels);
	fprintf(family->file, "%" PRIu64 ".%09" PRIu64 "\n", ns / NS_PER_S, ns % NS_PER_S);
}

void sample_real(struct family *family, struct labels labels, double value)
{
	begin_sample(family, labels);
	fprintf(family->file, "%.15g\n", value);
}
