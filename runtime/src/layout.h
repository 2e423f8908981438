// PyTorch's stride rules.
#ifndef TMR_SRC_LAYOUT_H
#define TMR_SRC_LAYOUT_H

#include <tmr/tmr.h>

// What an omitted format means for *_like, clone and to in the selected release.
TmrFormat tmr_format_or_default(TmrFormat format);
// The one format given either in the options or as an argument.
bool tmr_merge_formats(TmrOptions options, TmrFormat *format, TmrError *err);
// Gives `out`, which has the sizes of `model`, the strides that `format` (Preserve too) asks for.
bool tmr_restride_like(TmrTensor *out, const TmrTensor *model, TmrFormat format, TmrError *err);
// Gives `out`, which has the broadcast sizes, the strides of an elementwise result.
void tmr_restride_elementwise(TmrTensor *out, const TmrTensor *const inputs[], int count);

// The overlaps that PyTorch detects and refuses to write to. It lets harder cases pass.
bool tmr_check_no_self_overlap(const TmrTensor *out, TmrError *err);
bool tmr_check_no_partial_overlap(const TmrTensor *out, const TmrTensor *in, TmrError *err);

#endif
