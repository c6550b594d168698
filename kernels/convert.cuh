// Copies from one element type to another.
#pragma once

#include "engines/cells.cuh"

using Byte = unsigned char;

RK_UNTYPED(convert, (Floats y, Floats x, Size transposes),
           y.fill([&](Size i, Size j) { return transposes ? x.get(j, i) : x.get(i, j); }))

RK_UNTYPED(ramp, (Matrix<unsigned> y, Size keep, Size start, Size step),
           each_cell(y.rows, y.cols, [&](Size i, Size j) {
             y.row(i)[j] =
                 static_cast<unsigned>((keep ? keep * y.row(i)[j] : 0) + start + step * j);
           }))

RK_UNTYPED(signs, (Matrix<Byte> y, Matrix<float> x),
           each_cell(x.rows, x.cols, [&](Size i, Size j) { y.row(i)[j] = x.row(i)[j] > 0; }))

RK_UNTYPED(quantize, (Matrix<Byte> y, Matrix<float> x, double scale, Size low, Size high),
           each_cell(x.rows, x.cols, [&](Size i, Size j) {
             const Size whole = __float2int_rn(x.row(i)[j] * static_cast<float>(scale));
             const Size kept = lesser(greater(whole, low), high), bytes = y.cols > x.cols ? 2 : 1;
             for (Size k = 0; k < bytes; ++k)
               y.row(i)[bytes * j + k] = static_cast<Byte>(kept >> 8 * k);
           }))

// `low` is the least value of the type. Flipping the sign bit gives the distance from it.
RK_UNTYPED(dequantize, (Matrix<float> y, Matrix<Byte> x, double scale, Size low),
           each_cell(y.rows, y.cols, [&](Size i, Size j) {
             const Byte *row = x.row(i);
             const Size bits = x.cols > y.cols ? row[2 * j] | row[2 * j + 1] << 8 : row[j];
             y.row(i)[j] = static_cast<float>((bits ^ -low) + low) * static_cast<float>(scale);
           }))
