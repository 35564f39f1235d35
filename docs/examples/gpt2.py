"""Continues a text with GPT-2 in eager PyTorch, and then with tilepack in every linear layer.

The exit status is 1 if, in f32, the tokens differ.
"""

import argparse
import copy
import sys
import time

import tilepack.torch
from transformers import AutoModelForCausalLM, AutoTokenizer

parser = argparse.ArgumentParser(prog="./dev gpt2", description=__doc__)
parser.add_argument("--prompt", default="Alan Turing was a mathematician who")
parser.add_argument("--tokens", type=int, default=20, help="how many to generate")
parser.add_argument(
    "--model", default="distilbert/distilgpt2", help="a folder, or a name on the Hub"
)
arguments = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(arguments.model)
eager = AutoModelForCausalLM.from_pretrained(arguments.model, dtype="float32")
prompt = tokenizer(arguments.prompt, return_tensors="pt")
context = eager.config.max_position_embeddings
if not 0 < prompt.input_ids.numel() <= context - arguments.tokens < context:
    parser.error(f"--prompt and --tokens each need a token, and together at most {context}")

models = {
    "eager": eager,
    "f32": tilepack.torch.convert(copy.deepcopy(eager)),
    "int8": tilepack.torch.convert(copy.deepcopy(eager), dtype="int8", quantize_a=True),
}
texts = {}
for name, model in models.items():
    model(**prompt)  # The first call generates the kernels.
    start = time.perf_counter()
    tokens = model.generate(
        **prompt,
        max_new_tokens=arguments.tokens,
        do_sample=False,
        pad_token_id=tokenizer.eos_token_id,
    )
    seconds = time.perf_counter() - start
    texts[name] = tokenizer.decode(tokens[0])
    print(f"{name:>5}  {seconds:.2f} s  {texts[name]!r}")
sys.exit(texts["f32"] != texts["eager"])
