// The driver's own float division. It may be 2.5 ULP off, and is defined only for divisors from 2^-126 to 2^126.
// Shaders divide floats in no other way, except for literals, so that the tests can make every quotient that inexact.
#define TP_QUOTIENT(a, b) ((a) / (b))
