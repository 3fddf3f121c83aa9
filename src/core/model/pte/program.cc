#include "core/model/pte/program.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/pte/values.h"
#include "core/model/pte/xnnpack_graph.h"

namespace nnlap::pte {
namespace {

struct ProgramSlot {
  enum : std::uint8_t { kPlans = 1, kInlineData = 3, kSegments, kNamedData = 7 };
};
struct PlanSlot {
  enum : std::uint8_t { kName, kValues = 2, kInputs, kOutputs, kChains, kOperators, kDelegates };
};
struct ChainSlot {
  enum : std::uint8_t { kInstructions = 2 };
};
struct InstructionSlot {
  enum : std::uint8_t { kKind, kCall };
};
struct CallKind {
  enum : std::uint8_t { kKernel = 1, kDelegate, kMove };
};
struct CallSlot {
  enum : std::uint8_t { kCallee, kArguments };
};
struct MoveSlot {
  enum : std::uint8_t { kFrom, kTo };
};
struct DelegateSlot {
  enum : std::uint8_t { kName, kPayload };
};
struct PayloadSlot {
  enum : std::uint8_t { kIsInSegment, kIndex };
};

constexpr auto kRandomKernels = std::to_array<std::string_view>(
    {"aten::rand", "aten::randn", "aten::randint", "aten::rand_like", "aten::randn_like",
     "aten::randperm", "aten::bernoulli", "aten::multinomial", "aten::normal", "aten::uniform"});

// These work on sizes and views, and no delegate would take them.
bool is_bookkeeping(std::string_view kernel) {
  return kernel.starts_with("executorch_prim::") || kernel.starts_with("aten::sym_");
}

// A file with no segments has no header either.
std::uint64_t segments_start(Bytes file) {
  constexpr std::size_t kMagic = 8;
  constexpr std::size_t kStart = 24;
  return as_text(part_of(file, kMagic, 4)) == "eh00" ? field_at<std::uint64_t>(file, kStart) : 0;
}

// What all methods share.
struct Store {
  std::vector<Bytes> segments;
  std::vector<FlatTable> inline_data;
  std::set<std::string_view> needed_keys;

  Bytes payload_of(const FlatTable& delegate) const {
    const auto payload = delegate.table(DelegateSlot::kPayload);
    if (!payload) return {};
    const auto index = payload->scalar<std::uint32_t>(PayloadSlot::kIndex);
    return payload->scalar<std::uint8_t>(PayloadSlot::kIsInSegment) != 0
               ? entry_of(segments, index)
               : entry_of(inline_data, index).vector_bytes<std::uint8_t>(0);
  }
};

class MethodReader {
 public:
  MethodReader(const FlatTable& plan, Store& store, GraphAllowance& allowance)
      : plan_(plan), allowance_(&allowance), values_(plan.tables(PlanSlot::kValues), allowance) {
    for (const FlatTable& kernel : plan.tables(PlanSlot::kOperators))
      allowance.count_bytes(sizeof(std::string_view) +
                            kernels_.emplace_back(kernel.string(0)).size());
    types_ = values_.weight_types();
    store.needed_keys.merge(values_.external_keys());
    for (const FlatTable& delegate : plan.tables(PlanSlot::kDelegates)) {
      auto& [name, graph] = delegates_.emplace_back(Delegate{delegate.string(DelegateSlot::kName)});
      allowance.count_operator({});
      if (name != kXnnpack) continue;
      graph = read_xnnpack_graph(store.payload_of(delegate), allowance);
      types_.merge(graph.types);
      store.needed_keys.insert(graph.keys.begin(), graph.keys.end());
    }
  }

  Method read() && {
    method_.name = plan_.string(PlanSlot::kName);
    allowance_->count_bytes(sizeof method_ + method_.name.size());
    const std::vector<std::int64_t> inputs = indices_in(plan_, PlanSlot::kInputs);
    for (const std::int64_t input : inputs) {
      values_.note_input(input);
      quantized_[input] = {};
    }
    for (const FlatTable& chain : plan_.tables(PlanSlot::kChains)) {
      allowance_->count_operator({});
      std::vector<Instruction>& instructions = method_.chains.emplace_back();
      for (const FlatTable& instruction : chain.tables(ChainSlot::kInstructions))
        instructions.push_back(read_instruction(instruction));
    }
    const std::vector<std::int64_t> outputs = indices_in(plan_, PlanSlot::kOutputs);
    // The exporter returns each input that a method changes.
    for (const std::int64_t output : outputs) values_.note_write(output);
    method_.inputs = ports_of(inputs, /*are_outputs=*/false);
    method_.outputs = ports_of(outputs, /*are_outputs=*/true);
    for (const MethodPort& port : method_.inputs)
      method_.hidden.quantized_inputs.push_back(quantized_.at(inputs[port.position]));
    method_.hidden.keep_state = values_.has_state();
    method_.hidden.types.assign(types_.begin(), types_.end());
    return std::move(method_);
  }

 private:
  struct Delegate {
    std::string_view name;
    XnnpackGraph graph;  // Empty for another backend.
  };

  std::vector<std::int64_t> indices_in(const FlatTable& table, int slot) const {
    allowance_->count_bytes(2 * table.vector_bytes<std::int32_t>(slot).size());
    return table.integers(slot);
  }

  std::vector<MethodPort> ports_of(std::span<const std::int64_t> values, bool are_outputs) const {
    std::vector<MethodPort> ports;
    for (std::size_t position = 0; position < values.size(); ++position) {
      std::optional<MethodPort> port = values_.as_tensor(values[position]);
      if (!port && are_outputs) port = values_.as_number(values[position]);
      if (!port) continue;
      port->position = position;
      port->spec.name = fmt::format("{}{}", are_outputs ? "output" : "input", ports.size());
      allowance_->count_tensor();
      allowance_->count_copy(port->spec);
      ports.push_back(*std::move(port));
    }
    return ports;
  }

  Instruction read_instruction(const FlatTable& instruction) {
    allowance_->count_operator({});
    const std::optional<FlatTable> call = instruction.table(InstructionSlot::kCall);
    switch (call ? instruction.scalar<std::uint8_t>(InstructionSlot::kKind) : 0) {
      case CallKind::kKernel:
        return read_kernel_call(*call);
      case CallKind::kDelegate:
        return read_delegate_call(*call);
      case CallKind::kMove:
        values_.note_read(call->scalar<std::int32_t>(MoveSlot::kFrom));
        values_.note_write(call->scalar<std::int32_t>(MoveSlot::kTo));
        return {};
      default:
        return {};
    }
  }

  // A kernel's last argument is what it returns. That is also an earlier argument: its `out`, or
  // for a kernel that works in place, its first.
  Instruction read_kernel_call(const FlatTable& call) {
    const std::string_view name = entry_of(kernels_, call.scalar<std::int32_t>(CallSlot::kCallee));
    allowance_->count_bytes(name.size());
    const std::vector<std::int64_t> arguments = indices_in(call, CallSlot::kArguments);
    if (!arguments.empty()) {
      values_.note_read(arguments.front());
      values_.note_write(arguments.back());
    }
    for (const std::int64_t argument : arguments) values_.note_read(argument);
    if (name == "quantized_decomposed::quantize_per_tensor") note_quantizing(arguments);
    if (std::ranges::count(kRandomKernels, name) != 0) method_.hidden.random = name;
    return {is_bookkeeping(name) ? Instruction::Kind::kBookkeeping : Instruction::Kind::kKernel,
            std::string(name)};
  }

  // The arguments are the input, the scale and the zero point, and last the result.
  void note_quantizing(std::span<const std::int64_t> arguments) {
    if (arguments.size() < 4 || !quantized_.contains(arguments[0])) return;
    const auto scale = values_.real_at(arguments[1]);
    const auto zero_point = values_.integer_at(arguments[2]);
    const auto result = values_.as_tensor(arguments.back());
    if (!scale || !zero_point || !result) return;
    quantized_[arguments[0]] = {.type = result->spec.type,
                                .quantization = Quantization{*scale, *zero_point}};
  }

  Instruction read_delegate_call(const FlatTable& call) {
    const auto& [name, graph] = entry_of(delegates_, call.scalar<std::int32_t>(CallSlot::kCallee));
    allowance_->count_bytes(name.size());
    const std::vector<std::int64_t> arguments = indices_in(call, CallSlot::kArguments);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      i < graph.inputs ? values_.note_read(arguments[i]) : values_.note_write(arguments[i]);
      if (quantized_.contains(arguments[i]) && graph.quantized_inputs.contains(i))
        quantized_[arguments[i]] = graph.quantized_inputs.at(i);
    }
    return {Instruction::Kind::kDelegate, std::string(name), graph.operators};
  }

  FlatTable plan_;
  GraphAllowance* allowance_;
  Values values_;
  std::vector<std::string_view> kernels_;
  std::vector<Delegate> delegates_;
  std::set<ElementType> types_;
  std::map<std::int64_t, TensorSpec> quantized_;  // By the value of each input.
  Method method_;
};

}  // namespace

Program read_program(Bytes file, GraphAllowance& allowance) {
  FlatBuffer buffer(file);
  const FlatTable root = buffer.root();
  Store store{read_segments(root, ProgramSlot::kSegments, file, segments_start(file)),
              root.tables(ProgramSlot::kInlineData)};
  Program program;
  for (const FlatTable& plan : root.tables(ProgramSlot::kPlans))
    program.methods.push_back(MethodReader(plan, store, allowance).read());
  for (const std::string_view key : read_keys(root, ProgramSlot::kNamedData, allowance))
    store.needed_keys.erase(key);
  for (const std::string_view key : store.needed_keys) program.missing_keys.emplace(key);
  return program;
}

}  // namespace nnlap::pte
