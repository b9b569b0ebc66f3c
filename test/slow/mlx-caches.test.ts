// The memory estimate against the caches that mlx-lm really makes.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { cacheBytes } from "../../components/local-model/host/fit.js";
import { shapeOfConfig } from "../../components/local-model/host/metadata.js";
import { cached } from "../lab/cache.js";
import { checkout } from "../support/project.js";

const sizes = { vocab_size: 8, hidden_size: 64, intermediate_size: 8, num_hidden_layers: 4, num_attention_heads: 8 };
const plain = { ...sizes, num_key_value_heads: 2, head_dim: 16, rms_norm_eps: 1e-5, max_position_embeddings: 128 };
const latent = {
  ...{ ...sizes, num_key_value_heads: 8, q_lora_rank: 16, kv_lora_rank: 32 },
  ...{ qk_rope_head_dim: 8, qk_nope_head_dim: 16, v_head_dim: 24 },
};
const yarn = { type: "yarn", factor: 4, original_max_position_embeddings: 32 };
const mamba = { mamba_num_heads: 2, mamba_head_dim: 32, ssm_state_size: 32, conv_kernel: 4, n_groups: 1 };
const biases = { attention_bias: false, mamba_proj_bias: false, mlp_bias: false, use_bias: false, use_conv_bias: true };

const configs = [
  { model_type: "llama", ...plain },
  { model_type: "deepseek_v3", ...latent },
  { model_type: "deepseek_v2", ...latent, rope_scaling: yarn },
  { model_type: "youtu_llm", ...latent },
  {
    model_type: "nemotron_h",
    ...plain,
    ...mamba,
    ...biases,
    layer_norm_epsilon: 1e-5,
    hybrid_override_pattern: "M-*M",
  },
];

test("the estimate counts as many values for each token as mlx-lm keeps", () => {
  const script = `${checkout}test/support/mlx-caches.py`;
  const real = JSON.parse(
    `${execFileSync(`${cached("mlx")}/venv/bin/python`, [script], { input: JSON.stringify(configs) })}`,
  );
  expect(configs.map((config) => cacheBytes(shapeOfConfig(config).layers, 1) / 2)).toEqual(real);
});
