// Runs the methods of Kaldi's CuMatrix and its kin, on the GPU path if it is built with HAVE_CUDA.
//
// It prints their names and an empty line. Each line of input is then a method's number, the rows,
// the columns and a count of calls. The answer is a checksum of the first call on those operands.

#include <cudamatrix/cu-math.h>
#include <cudamatrix/cu-matrix-lib.h>

#include <algorithm>
#include <iostream>
#include <memory>
#include <random>
#include <vector>

namespace {

using namespace kaldi;
using Mat = CuMatrix<float>;
using Vec = CuVector<float>;

// y, yt, square, sp, tp, the vectors from `row` on and `scalar` are written. The others are only
// read.
struct Operands {
  int rows, cols, side = std::min(rows, cols), group = cols % 4 ? cols : 4;
  std::minstd_rand random{1};
  Mat a = filled(rows, cols), b = filled(rows, cols), at = filled(cols, rows), y = a, yt = at;
  Mat positive = filled(rows, cols, 2), wide = filled(rows, 2 * cols), inner = filled(cols, 64);
  Mat groups = filled(rows, cols / group, 2), outer = filled(64, rows), square = filled(side, side);
  Mat for_groups = groups, product{rows, 64}, other_product{64, cols};
  CuMatrix<double> doubles{rows, cols};
  Vec across = vector(cols), down = vector(rows), along = vector(side),
      all = vector(rows * cols, 2);
  Vec row = across, column = down, edge = along, cells = all;
  CuVector<double> double_cells{rows * cols};
  CuSpMatrix<float> symmetric{square, kTakeMean}, sp{symmetric};
  CuTpMatrix<float> triangle{side}, tp{side};
  CuSparseMatrix<float> sparse;
  std::vector<int32> row_list = picks(rows, rows), col_list = picks(cols, cols);
  CuArray<int32> row_picks{row_list}, col_picks{col_list}, labels{picks(rows, cols)}, ids;
  CuArray<Int32Pair> row_ranges{ranges(rows)}, col_ranges{ranges(cols)};
  CuArray<const float *> sources{addresses<const float>(a)};
  CuArray<float *> targets{addresses<float>(y)};
  double scalar = 0;

  Operands(int rows, int cols) : rows(rows), cols(cols) {
    Mat well_conditioned = square;
    well_conditioned.AddToDiag(static_cast<float>(side));
    triangle.CopyFromMat(well_conditioned);
    std::vector<std::vector<std::pair<int32, float> > > entries(rows);
    for (auto &entries_of_row : entries) {
      for (int col = 0; col < cols; col++) {
        if (random() % std::min(cols, 20) == 0) entries_of_row.emplace_back(col, value());
      }
    }
    sparse.CopyFromSmat(SparseMatrix<float>(cols, entries));
  }

  float value() { return static_cast<float>(random() % 2001) / 1000 - 1; }

  Mat filled(int height, int width, float offset = 0) {
    Matrix<float> matrix(height, width);
    for (int k = 0; k < height * width; k++) matrix(k / width, k % width) = value() + offset;
    return Mat(matrix);
  }

  Vec vector(int len, float offset = 0) { return Vec(filled(1, len, offset).Row(0)); }

  // No index repeats, unless there are more of them than `limit`.
  std::vector<int32> picks(int len, int limit) {
    std::vector<int32> list(len);
    for (int k = 0; k < len; k++) list[k] = k % limit;
    std::shuffle(list.begin(), list.end(), random);
    return list;
  }

  std::vector<Int32Pair> ranges(int len) {
    std::vector<Int32Pair> list;
    for (const int32 start : picks(len, len)) list.push_back({start, std::min(len, start + 4)});
    return list;
  }

  template <typename Cell>
  std::vector<Cell *> addresses(Mat &matrix) const {
    std::vector<Cell *> list;
    for (const int32 pick : row_list) list.push_back(matrix.RowData(pick));
    return list;
  }

  double checksum() const {
    double sum =
        std::abs(scalar) + doubles.FrobeniusNorm() + std::sqrt(VecVec(double_cells, double_cells));
    for (const Mat &matrix :
         {y, yt, square, for_groups, product, other_product, Mat(sp), Mat(tp)}) {
      sum += Matrix<double>(Matrix<float>(matrix)).FrobeniusNorm();
    }
    for (const Vec &vector : {row, column, edge, cells})
      sum += Vector<double>(Vector<float>(vector)).Norm(2);
    return sum;
  }
};

struct Method {
  const char *name;
  void (*call)(Operands &);
};

// What works in place starts from a copy, if it would otherwise run away.
#define METHOD(name, ...)                  \
  {                                        \
    name, [](Operands &o) { __VA_ARGS__; } \
  }

// clang-format off
const Method kMethods[] = {
    METHOD("cells SetZero", o.y.SetZero()),
    METHOD("cells Set", o.y.Set(2)),
    METHOD("cells Add", o.y.Add(1)),
    METHOD("cells Scale", o.y.Scale(-1)),
    METHOD("cells CopyFromMat", o.y.CopyFromMat(o.b)),
    METHOD("cells AddMat", o.y.AddMat(2, o.b)),
    METHOD("cells MulElements", o.y.CopyFromMat(o.a), o.y.MulElements(o.b)),
    METHOD("cells DivElements", o.y.CopyFromMat(o.a), o.y.DivElements(o.positive)),
    METHOD("cells AddMatMatElements", o.y.AddMatMatElements(1, o.a, o.b, 1)),
    METHOD("cells SetMatMatDivMat", o.y.SetMatMatDivMat(o.a, o.b, o.positive)),
    METHOD("cells Max", o.y.Max(o.b)),
    METHOD("cells Floor", o.y.Floor(o.a, 0)),
    METHOD("cells Heaviside", o.y.Heaviside(o.a)),
    METHOD("cells Exp", o.y.Exp(o.a)),
    METHOD("cells Log", o.y.Log(o.positive)),
    METHOD("cells Pow", o.y.Pow(o.positive, -0.5)),
    METHOD("cells Pow 2", o.y.Pow(o.a, 2)),
    METHOD("cells Sigmoid", o.y.Sigmoid(o.a)),
    METHOD("cells Tanh", o.y.Tanh(o.a)),
    METHOD("cells SoftHinge", o.y.SoftHinge(o.a)),
    METHOD("cells DiffSigmoid", o.y.DiffSigmoid(o.a, o.b)),
    METHOD("cells ParametricRelu", o.y.ParametricRelu(o.a, o.across, o.across)),
    METHOD("cells EnsureNonzero", cu::EnsureNonzero(o.a, 0.1F, &o.y)),
    METHOD("broadcast AddVecToRows", o.y.AddVecToRows(1, o.across)),
    METHOD("broadcast AddVecToCols", o.y.AddVecToCols(1, o.down)),
    METHOD("broadcast CopyRowsFromVec", o.y.CopyRowsFromVec(o.across)),
    METHOD("broadcast CopyColsFromVec", o.y.CopyColsFromVec(o.down)),
    METHOD("broadcast MulColsVec", o.y.CopyFromMat(o.a), o.y.MulColsVec(o.across)),
    METHOD("broadcast MulRowsVec", o.y.CopyFromMat(o.a), o.y.MulRowsVec(o.down)),
    METHOD("broadcast AddDiagVecMat", o.y.AddDiagVecMat(1, o.down, o.a, kNoTrans)),
    METHOD("broadcast AddDiagVecMat T", o.y.AddDiagVecMat(1, o.down, o.at, kTrans)),
    METHOD("broadcast AddMatDiagVec", o.y.AddMatDiagVec(1, o.a, kNoTrans, o.across)),
    METHOD("copies CopyFromMat T", o.yt.CopyFromMat(o.b, kTrans)),
    METHOD("copies AddMat T", o.yt.AddMat(1, o.b, kTrans)),
    METHOD("copies to double", o.doubles.CopyFromMat(o.a)),
    METHOD("copies CopyRowsFromMat", o.cells.CopyRowsFromMat(o.a)),
    METHOD("copies CopyColFromMat", o.column.CopyColFromMat(o.a, 1)),
    METHOD("vector to double", o.double_cells.CopyFromVec(o.all)),
    METHOD("vector ApplyFloor", int32 count = 0; o.cells.CopyFromVec(o.all); o.cells.ApplyFloor(2, &count); o.scalar = count),
    METHOD("vector ApplyLog", o.cells.CopyFromVec(o.all), o.cells.ApplyLog()),
    METHOD("vector AddVec", o.cells.AddVec(1, o.all)),
    METHOD("vector AddVecVec", o.cells.AddVecVec(1, o.all, o.all, 0.5)),
    METHOD("vector VecVec", o.scalar = VecVec(o.all, o.cells)),
    METHOD("vector Sum", o.scalar = o.all.Sum()),
    METHOD("vector Max", o.scalar = o.all.Max()),
    METHOD("vector Norm", o.scalar = o.all.Norm(1)),
    METHOD("vector ApplySoftMax", o.cells.ApplySoftMax()),
    METHOD("sums Sum", o.scalar = o.positive.Sum()),
    METHOD("sums Max", o.scalar = o.a.Max()),
    METHOD("sums Min", o.scalar = o.a.Min()),
    METHOD("sums AddRowSumMat", o.row.AddRowSumMat(1, o.a)),
    METHOD("sums AddColSumMat", o.column.AddColSumMat(1, o.a)),
    METHOD("sums FindRowMaxId", o.a.FindRowMaxId(&o.ids)),
    METHOD("sums TraceMatMat", o.scalar = TraceMatMat(o.a, o.at)),
    METHOD("sums TraceMatMat T", o.scalar = TraceMatMat(o.a, o.b, kTrans)),
    METHOD("sums AddDiagMatMat", o.column.AddDiagMatMat(1, o.a, kNoTrans, o.at, kNoTrans)),
    METHOD("sums AddDiagMatMat NT", o.column.AddDiagMatMat(1, o.a, kNoTrans, o.b, kTrans)),
    METHOD("sums AddDiagMatMat TN", o.row.AddDiagMatMat(1, o.a, kTrans, o.b, kNoTrans)),
    METHOD("rows SoftMaxPerRow", o.y.SoftMaxPerRow(o.a)),
    METHOD("rows LogSoftMaxPerRow", o.y.LogSoftMaxPerRow(o.a)),
    METHOD("rows DiffSoftmaxPerRow", o.y.DiffSoftmaxPerRow(o.a, o.b)),
    METHOD("rows DiffLogSoftmaxPerRow", o.y.DiffLogSoftmaxPerRow(o.a, o.b)),
    METHOD("rows NormalizePerRow", cu::NormalizePerRow(o.a, 1.0F, false, &o.y)),
    METHOD("rows DiffNormalizePerRow", cu::DiffNormalizePerRow(o.a, o.b, 1.0F, false, &o.y)),
    METHOD("groups GroupMax", o.for_groups.GroupMax(o.a)),
    METHOD("groups GroupMaxDeriv", o.y.GroupMaxDeriv(o.a, o.groups)),
    METHOD("groups GroupPnorm 1", o.for_groups.GroupPnorm(o.a, 1)),
    METHOD("groups GroupPnorm 2", o.for_groups.GroupPnorm(o.a, 2)),
    METHOD("groups DiffGroupPnorm 1", o.y.DiffGroupPnorm(o.a, o.groups, o.groups, 1)),
    METHOD("groups DiffGroupPnorm 2", o.y.DiffGroupPnorm(o.a, o.groups, o.groups, 2)),
    METHOD("groups MulRowsGroupMat", o.y.CopyFromMat(o.a), o.y.MulRowsGroupMat(o.groups)),
    METHOD("groups AddMatBlocks", o.y.AddMatBlocks(1, o.wide)),
    METHOD("groups SumColumnRanges", o.y.SumColumnRanges(o.a, o.col_ranges)),
    METHOD("groups AddRowRanges", o.y.AddRowRanges(o.a, o.row_ranges)),
    METHOD("gathers CopyRows", o.y.CopyRows(o.a, o.row_picks)),
    METHOD("gathers CopyRows by address", o.y.CopyRows(o.sources)),
    METHOD("gathers AddRows", o.y.AddRows(1, o.a, o.row_picks)),
    METHOD("gathers MulRows", o.y.CopyFromMat(o.a), o.y.MulRows(o.b, o.row_picks)),
    METHOD("gathers AddToRows", o.a.AddToRows(1, o.row_picks, &o.y)),
    METHOD("gathers CopyToRows", o.a.CopyToRows(o.targets)),
    METHOD("gathers CopyCols", o.y.CopyCols(o.a, o.col_picks)),
    METHOD("gathers AddCols", o.y.AddCols(o.a, o.col_picks)),
    METHOD("gathers CopyElements", o.column.CopyElements(o.a, kNoTrans, o.labels)),
    METHOD("gathers AddToElements", o.y.AddToElements(1, o.labels)),
    METHOD("products AddMatMat", o.product.AddMatMat(1, o.a, kNoTrans, o.inner, kNoTrans, 0)),
    METHOD("products AddMatVec", o.column.AddMatVec(1, o.a, kNoTrans, o.across, 0)),
    METHOD("products AddMatVec T", o.row.AddMatVec(1, o.a, kTrans, o.down, 0)),
    METHOD("products AddVecVec", o.y.AddVecVec(1, o.down, o.across)),
    METHOD("sparse AddSmatMat", o.product.AddSmatMat(1, o.sparse, kNoTrans, o.inner, 0)),
    METHOD("sparse AddSmatMat T", o.inner.AddSmatMat(1, o.sparse, kTrans, o.product, 1)),
    METHOD("sparse AddMatSmat", o.other_product.AddMatSmat(1, o.outer, o.sparse, kNoTrans, 0)),
    METHOD("sparse AddMatSmat T", o.outer.AddMatSmat(1, o.other_product, o.sparse, kTrans, 1)),
    METHOD("sparse TraceMatSmat", o.scalar = TraceMatSmat(o.a, o.sparse, kTrans)),
    METHOD("sparse AddSmat", o.y.AddSmat(1, o.sparse)),
    METHOD("sparse CopyToMat", o.sparse.CopyToMat(&o.y)),
    METHOD("packed Invert", o.tp.CopyFromTp(o.triangle), o.tp.Invert()),
    METHOD("packed Cholesky", o.square.CopyFromSp(o.symmetric), o.square.AddToDiag(1000), o.square.Cholesky()),
    METHOD("packed AddSpVec", o.edge.AddSpVec(1, o.symmetric, o.along, 0)),
    METHOD("packed MulTp", o.edge.CopyFromVec(o.along), o.edge.MulTp(o.triangle, kNoTrans)),
    METHOD("packed MulTp T", o.edge.CopyFromVec(o.along), o.edge.MulTp(o.triangle, kTrans)),
    METHOD("packed AddVec2", o.sp.AddVec2(1, o.along)),
    METHOD("packed CopyFromTp", o.square.CopyFromTp(o.triangle)),
    METHOD("packed CopyFromTp T", o.square.CopyFromTp(o.triangle, kTrans)),
    METHOD("packed CopyFromSp", o.square.CopyFromSp(o.symmetric)),
    METHOD("packed CopyFromMat", o.sp.CopyFromMat(o.square, kTakeLower)),
    METHOD("packed CopyFromMat mean", o.sp.CopyFromMat(o.square, kTakeMean)),
    METHOD("packed CopyLowerToUpper", o.square.CopyLowerToUpper()),
    METHOD("packed SymAddMat2", o.square.SymAddMat2(1, o.a, o.rows < o.cols ? kNoTrans : kTrans, 0), o.square.CopyLowerToUpper()),
    METHOD("packed TraceSpSp", o.scalar = TraceSpSp(o.symmetric, o.sp)),
};
// clang-format on

}  // namespace

int main() {
#if HAVE_CUDA
  CuDevice::Instantiate().SelectGpuId("yes");
#endif
  for (const Method &method : kMethods) std::cout << method.name << '\n';
  std::cout << '\n';
  std::unique_ptr<Operands> operands;
  double checksum = 0;
  for (int number = 0, last = -1, rows = 0, cols = 0, calls = 0;
       std::cout.flush(), std::cin >> number >> rows >> cols >> calls; last = number) {
    if (number != last || rows != operands->rows || cols != operands->cols) {
      operands = std::make_unique<Operands>(rows, cols);
      kMethods[number].call(*operands);
      checksum = operands->checksum();
    }
    for (int call = 0; call < calls; call++) kMethods[number].call(*operands);
    std::cout << checksum << '\n';
  }
}
