#pragma once

#include "model/framework/framework.h"

namespace gpuready::pytorch {

const Framework& framework();

}  // namespace gpuready::pytorch
