#pragma once

// Defines every class in AllOperations, for the back ends.
#include "function/image/annotations.h"
#include "function/image/blur.h"
#include "function/image/color_jitter.h"
#include "function/image/encode_jpeg.h"
#include "function/image/fused_normalize.h"
#include "function/image/rand_augment.h"
#include "function/image/random_erasing.h"
#include "function/image/video.h"
#include "function/ops/audio.h"
#include "function/ops/effects.h"
#include "function/ops/elementwise.h"
#include "function/ops/layout.h"
#include "function/ops/numeric.h"
#include "function/ops/ordering.h"
#include "function/ops/roll.h"
#include "function/ops/strings.h"
