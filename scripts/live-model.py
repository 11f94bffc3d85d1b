"""Download a Llama-architecture chat model from Hugging Face and write it as GGUF.

Usage: live-model.py REPOSITORY OUTPUT

llama.cpp's own converter needs PyTorch; this one needs only what the SmolLM2
family uses: one bfloat16 safetensors file and a BPE vocabulary.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def tensors(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each tensor as float32, of which bfloat16 is the upper half."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(data[8:start]).items():
        if name == "__metadata__":
            continue
        if entry["dtype"] != "BF16":
            sys.exit(f"{name} is {entry['dtype']}: convert this model with llama.cpp's converter")
        first, last = entry["data_offsets"]
        halves = np.frombuffer(data[start + first : start + last], np.uint16)
        yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def interleave(weights: np.ndarray, heads: int) -> np.ndarray:
    """Reorder rows for llama.cpp, which rotates neighbouring pairs and not halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def describe(out: gguf.GGUFWriter, config: dict, folder: Path) -> None:
    """Write the model's shape and vocabulary."""
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(out)


def main(repository: str, output: str) -> None:
    """Convert the model, and give the file its name only once it is whole."""
    paths = [Path(hf_hub_download(repository, name)) for name in FILES]
    config = json.loads(paths[0].read_text(encoding="utf-8"))
    partial = Path(output + ".part")
    out = gguf.GGUFWriter(partial, "llama")
    describe(out, config, paths[0].parent)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, stored in tensors(paths[-1]):
        count = heads.get(name.split(".")[-2])
        weights = interleave(stored, count) if count else stored
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        out.add_tensor(names.get_name(name, try_suffixes=(".weight",)), gguf.quantize(weights, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    partial.replace(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
