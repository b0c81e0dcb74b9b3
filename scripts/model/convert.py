"""Usage: convert.py REPOSITORY OUTPUT

Downloads a SmolLM2 model from Hugging Face and writes it as 8-bit GGUF. llama.cpp's own converter needs PyTorch.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16, the type of the weights)
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file


def describe_network(writer: gguf.GGUFWriter, config: dict) -> None:
    settings = {
        "vocab_size": writer.add_vocab_size,
        "max_position_embeddings": writer.add_context_length,
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "num_hidden_layers": writer.add_block_count,
        "num_attention_heads": writer.add_head_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "rope_theta": writer.add_rope_freq_base,
    }
    for key, add in settings.items():
        add(config[key])


def describe_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict, folder: Path) -> None:
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    controls = {added["id"] for added in tokenizer["added_tokens"] if added["special"]}
    ids = range(len(by_id))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in ids])
    writer.add_token_types([gguf.TokenType.CONTROL if number in controls else gguf.TokenType.NORMAL for number in ids])
    # The merges, the special tokens and the chat template.
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    writer.add_add_bos_token(False)


def add_weights(writer: gguf.GGUFWriter, config: dict, file: Path) -> None:
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for source_name, stored in load_file(file).items():
        name = names.get_name(source_name.removesuffix(".weight")) + ".weight"
        weights = stored.astype("float32")
        if name.endswith(("attn_q.weight", "attn_k.weight")):
            # Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbours.
            rows = range(len(weights))
            weights = weights[[row - row % head_size + row % head_size // 2 + row % 2 * head_size // 2 for row in rows]]
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim > 1 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)


def main(repository: str, output: str) -> None:
    wanted = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    config_file, tokenizer_file, _, weights_file = (Path(hf_hub_download(repository, name)) for name in wanted)
    config = json.loads(config_file.read_bytes())
    writer = gguf.GGUFWriter(output, "llama")
    describe_network(writer, config)
    describe_tokenizer(writer, json.loads(tokenizer_file.read_bytes()), tokenizer_file.parent)
    add_weights(writer, config, weights_file)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


main(*sys.argv[1:])
