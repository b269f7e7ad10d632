// The driver's own division of floats, which may be 2.5 ULP off, and holds only for divisors from 2^-126 to 2^126.
// No shader divides floats in any other way, literals aside, so that tests can make every quotient that inexact.
#define TP_QUOTIENT(a, b) ((a) / (b))
