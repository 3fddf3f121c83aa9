#include "host/inputs/labels.h"

#include <algorithm>

#include "core/base/error.h"
#include "host/inputs/classes.h"
#include "host/inputs/file_kind.h"
#include "host/inputs/sample_files.h"
#include "host/inputs/sample_layout.h"
#include "host/tensor_files/npy.h"

namespace nnlap {

std::vector<std::int32_t> read_labels(const LabelSource& source, const Dataset& samples,
                                      std::int64_t class_count, Notices& notices) {
  constexpr limits::Limit kLabelBytes{200'000'000, "bytes in a file of labels"};
  const SampleLayout layout = layout_of(samples);
  // One score decides between two classes.
  LabelledSamples labelled{{}, layout.are_rows, std::max<std::int64_t>(class_count, 2)};
  for (std::size_t i = 0; i < samples.size(); ++i) labelled.names.push_back(samples.name_of(i));

  const auto* const file = std::get_if<std::filesystem::path>(&source);
  if (file == nullptr)
    return classes_of_folders(labelled.names, layout.class_folders, labelled.classes, notices);
  return in_context(file->native(), [&] {
    const WrittenLabels written =
        kind_of_content(*file) == FileKind::kNpy
            ? labels_in_array(read_npy(*file).view(), labelled, notices)
            : labels_in_text(read_decoded(*file, kLabelBytes), labelled, notices);
    return classes_of_written(written, labelled.classes, notices);
  });
}

}  // namespace nnlap
