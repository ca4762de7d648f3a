// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/student.h"

#include <math.h>

#include "base/util.h"

/* Beyond this, the limits hardly move. */
#define MOST_FREEDOM 500U

/* P(|T| < t), where t = sqrt(freedom) tan(angle). For a whole freedom the sum is finite. */
static double student_within(double angle, unsigned int freedom)
{
	bool odd = freedom % 2;
	double cosine = cos(angle), term = odd ? cosine : 1, sum = 0;

	for (unsigned int power = odd; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_limit(double risk, unsigned int freedom)
{
	double low = 0, high = M_PI_2;

	freedom = MIN(freedom, MOST_FREEDOM);
	for (int step = 0; step < 50; step++) {
		double middle = (low + high) / 2;

		if (student_within(middle, freedom) < 1 - risk)
			low = middle;
		else
			high = middle;
	}
	return sqrt(freedom) * tan(high);
}
