/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

/* The t that Student's distribution exceeds, in either direction, with probability `risk`. */
double student_limit(double risk, unsigned int freedom);
