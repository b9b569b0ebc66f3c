"""Writes a model of 255 kB that answers "ok" to everything. Random weights would give text that is not UTF-8."""

import sys

import gguf
import numpy as np

WIDTH = 64
tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
o, k, end = (tokens.index(token) for token in ("<0x6F>", "<0x6B>", "</s>"))

writer = gguf.GGUFWriter(sys.argv[1], "llama")
writer.add_context_length(131072)
writer.add_block_count(1)
writer.add_head_count(1)
writer.add_embedding_length(WIDTH)
writer.add_feed_forward_length(WIDTH)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_tokenizer_model("llama")
writer.add_token_list(tokens)
writer.add_token_types([2, 3, 3] + [6] * 256)
writer.add_token_scores([0.0] * len(tokens))

# The block adds nothing, so each token follows from the one before: anything, then o, then k, then the end.
unit = np.eye(WIDTH, dtype=np.float32)
embedding = np.tile(unit[0], (len(tokens), 1))
embedding[[o, k]] = unit[1:3]
output = np.zeros_like(embedding)
output[[o, k, end]] = 10 * unit[:3]
writer.add_tensor("token_embd.weight", embedding)
writer.add_tensor("output.weight", output)
for norm in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
    writer.add_tensor(f"{norm}.weight", np.ones(WIDTH, np.float32))
for matrix in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
    writer.add_tensor(f"blk.0.{matrix}.weight", np.zeros_like(unit))

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
