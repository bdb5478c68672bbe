/* SPDX-License-Identifier: MIT */
/* Settings that another process asks for. */
#ifndef HTALLY_SAMPLER_INSTANCE_CONTROL_H
#define HTALLY_SAMPLER_INSTANCE_CONTROL_H

#include <heaptally/base.h>

/* For the token's holder. Acts on a letter of settings, if one is waiting. */
void htally_control_serve(struct htally *tally);

#endif
