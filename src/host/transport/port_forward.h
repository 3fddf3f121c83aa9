#pragma once

#include <optional>

#include "host/transport/connection.h"
#include "host/transport/device.h"

namespace nnlap {

// Leads a port on this machine's loopback to one on the device's, for as long as it lives.
class PortForward {
 public:
  PortForward(Device device, int own_port, int device_port, Nanoseconds patience);
  PortForward(const PortForward&) = delete;
  PortForward& operator=(const PortForward&) = delete;
  ~PortForward();

 private:
  Device device_;
  std::string own_end_;
  std::optional<Connection> tunnel_;
};

}  // namespace nnlap
