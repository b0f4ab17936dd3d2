"""An instruction-tuned model in this process, through `transformers` on the CPU."""

import copy
import threading
import time
from functools import cache, lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from skill_evals.domain.errors import BreakdownError, HaltError, TrialError, UnknownModelError
from skill_evals.domain.spending import Usage
from skill_evals.domain.text import one_line
from skill_evals.domain.transcript import Tokens
from skill_evals.models.chat import Chat, Message, Reply, only_set, without_reasoning
from skill_evals.models.meter import Meter
from skill_evals.settings.values import Settings

_DEFAULT_MAX_TOKENS = 256
_DEFAULT_TIMEOUT = 900.0
# One generation already uses every core.
_ONE_AT_A_TIME = threading.Lock()


class LocalModel:
    """A chat model that runs in this process. It takes no tools."""

    def __init__(self, settings: Settings, root: Path, meter: Meter) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise HaltError(
                "provider `local` needs torch and transformers. For the [local] extra, "
                "run `pip install '.[local]'` in your clone of this project"
            )
        folder = root / settings.model
        self._source = str(folder) if folder.is_dir() else settings.model
        self._settings = settings
        self._meter = meter

    def reply(self, chat: Chat) -> Reply:
        messages = []
        if chat.system:
            messages.append({"role": "system", "content": chat.system})
        messages += [{"role": turn.role, "content": turn.text} for turn in chat.turns if isinstance(turn, Message)]
        with _ONE_AT_A_TIME:
            self._meter.start_call()
            reply = _load(self._source).generate(messages, self._settings)
        self._meter.record(Usage(reply.tokens))
        return reply


@cache
def _load(source: str) -> "_Network":
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        # Safetensors only: a pull request can name the model, and a pickle is a program.
        model = transformers.AutoModelForCausalLM.from_pretrained(
            source, dtype=torch.bfloat16, use_safetensors=True, trust_remote_code=False
        )
    except Exception as error:  # The hub client and the loaders raise many unrelated types.
        cause = one_line(str(error), 300)
        raise UnknownModelError(f"cannot load {source} ({cause}). Name a hub model or a folder") from error
    if not tokenizer.chat_template:
        raise UnknownModelError(f"{source} has no chat template. Choose an instruction-tuned model")
    # Builds without oneDNN, such as those for Apple silicon, lack the operator.
    if not (torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()):
        _read_prompts_in_float32(model)
    return _Network(tokenizer, model)


def _read_prompts_in_float32(model: Any) -> None:
    """Widen one layer at a time while a prompt is read, which keeps the small model's memory.

    A CPU without bfloat16 instructions multiplies such matrices five times slower than float32 ones.
    """
    import torch

    output = model.get_output_embeddings()
    layers = [each for each in model.modules() if isinstance(each, torch.nn.Linear) and each is not output]
    scratch = torch.empty(max((layer.weight.numel() for layer in layers), default=0))

    def forward(layer: Any, inputs: Any) -> Any:
        if inputs.numel() == inputs.shape[-1]:
            return torch.nn.functional.linear(inputs, layer.weight, layer.bias)
        weight = scratch[: layer.weight.numel()].view_as(layer.weight).copy_(layer.weight)
        bias = None if layer.bias is None else layer.bias.float()
        return torch.nn.functional.linear(inputs.float(), weight, bias).to(inputs.dtype)

    for layer in layers:
        layer.forward = partial(forward, layer)


class _Network:
    """A loaded model with its tokenizer. It keeps its state after the last few prompt prefixes."""

    def __init__(self, tokenizer: Any, model: Any) -> None:
        self._tokenizer = tokenizer
        self._model = model
        self._read_prefix = lru_cache(maxsize=4)(self._read)

    def _encode(self, messages: list[dict[str, str]]) -> list[int]:
        text = self._tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        return list(self._tokenizer(text, add_special_tokens=False)["input_ids"])

    def _read(self, prefix: tuple[int, ...]) -> Any:
        import torch
        import transformers

        state = transformers.DynamicCache(config=self._model.config)
        if prefix:
            self._model.base_model(torch.tensor([prefix]), cache=state, use_cache=True)
        return state

    def generate(self, messages: list[dict[str, str]], settings: Settings) -> Reply:
        import torch

        ids = self._encode(messages)
        cap = settings.max_tokens or _DEFAULT_MAX_TOKENS
        timeout = settings.timeout or _DEFAULT_TIMEOUT
        context = getattr(self._model.config, "max_position_embeddings", None)
        if context and len(ids) + cap > context:
            message = f"the prompt and `max_tokens` need {len(ids) + cap:,} tokens; the model has {context:,}"
            raise BreakdownError("overflow", message)
        # Always split before the last message: a split that depended on earlier trials would change the rounding.
        blank = self._encode([*messages[:-1], {"role": "user", "content": ""}])
        shared = _first_difference(ids, blank)
        sampling = {}
        if settings.temperature:
            sampling = only_set(temperature=settings.temperature, top_p=settings.top_p)
        started = time.monotonic()
        with torch.inference_mode():
            inputs = torch.tensor([ids])
            written = self._model.generate(
                inputs,
                attention_mask=torch.ones_like(inputs),
                cache=copy.deepcopy(self._read_prefix(tuple(ids[:shared]))),
                max_new_tokens=cap,
                max_time=timeout,
                do_sample=bool(sampling),
                **sampling,
            )[0, len(ids) :].tolist()
        if time.monotonic() - started > timeout:
            raise TrialError(f"no answer within {timeout:g} s")
        ends = self._model.generation_config.eos_token_id
        if not isinstance(ends, list):
            ends = [ends]
        return Reply(
            text=without_reasoning(self._tokenizer.decode(written, skip_special_tokens=True)),
            truncated=written[-1] not in ends,
            model=settings.model,
            tokens=Tokens(len(ids), len(written)),
        )


def _first_difference(tokens: list[int], others: list[int]) -> int:
    """The index at which two lists first differ, or 0 where one starts with the other."""
    for index, (token, other) in enumerate(zip(tokens, others, strict=False)):
        if token != other:
            return index
    return 0
