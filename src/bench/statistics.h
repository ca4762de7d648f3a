/* SPDX-License-Identifier: BSD-2-Clause */
/* The arithmetic of repeated measurements. */
#pragma once

#include "analysis/student.h"
#include "base/util.h"

/* Both the runs of a benchmark, and those that a file may hold. */
#define RUN_LIMIT 100000

struct run_summary {
	size_t count;
	size_t outliers; /* beyond 1.5 interquartile ranges from the quartiles */
	double min, q1, median, q3, max;
	double trimmed_mean; /* without the lowest and the highest fifth, from 7 values on */
	double variance;     /* of that mean */
	size_t kept;	     /* the values in it */
};

/* Differences up to `resolution` make no outlier. Needs one value or more. */
void summarise(const uint64_t *values, size_t count, double resolution,
	       struct run_summary *summary);

/*
 * Half the width of the confidence interval for the difference of the trimmed means (Yuen's test),
 * or NAN unless each side has two values.
 */
double difference_margin(const struct run_summary *a, const struct run_summary *b, double risk);

/* These take one value or more, which they sort. The fence is Q3 + 3 IQR. */
double lower_quartile(double *values, size_t count);
double outer_fence(double *values, size_t count);

/* The shares of the variance of y that straight lines explain. Each is NAN if it has no meaning. */
struct line_fit {
	double r2_a, r2_b, r2_both;
	double slope_a, slope_b; /* in the fit with both */
};

/* `a` or `b` may be NULL. */
struct line_fit fit_lines(const double *y, const double *a, const double *b, size_t count);
