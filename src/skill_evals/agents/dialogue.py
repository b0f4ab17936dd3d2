"""A chat model's replies in one trial of the built-in loop, which make its transcript however it ends."""

from dataclasses import dataclass, field

from skill_evals.domain.transcript import Tokens, Transcript
from skill_evals.models.chat import Chat, ChatModel, Reply, refused


@dataclass
class Dialogue:
    """Asks the model, and keeps what it replied to each of the user's turns."""

    model: ChatModel
    _replies: list[Reply] = field(default_factory=list)
    # For each turn so far, the replies that were meant for the user.
    _spoken: list[list[Reply]] = field(default_factory=list)

    def begin_turn(self) -> None:
        self._spoken.append([])

    def ask(self, chat: Chat, *, aside: bool = False) -> Reply:
        """The next reply. One to an `aside`, such as the routing question, is counted and never shown."""
        reply = self.model.reply(chat)
        self._replies.append(reply)
        if not aside:
            self._spoken[-1].append(reply)
        if reply.refusal:
            raise refused(reply)
        return reply

    @property
    def longest_turn(self) -> int:
        """The most replies that one of the user's turns took."""
        return max(map(len, self._spoken), default=0)

    def transcript(self) -> Transcript:
        """A turn's last reply is its answer, unless it calls a tool or refuses."""
        if not self._replies:
            return Transcript()
        answers, said = [], []
        for replies in self._spoken:
            if replies and not (replies[-1].calls or replies[-1].refusal):
                answers.append(replies[-1])
                said += replies[:-1]
            else:
                answers.append(Reply(""))
                said += replies
        *earlier, last = answers
        return Transcript(
            answer=last.text,
            truncated=last.truncated,
            breakdown=last.breakdown,
            model=self._replies[-1].model,
            tokens=sum((reply.tokens for reply in self._replies), Tokens()),
            said=tuple(reply.text or reply.refusal for reply in said),
            earlier_answers=tuple(reply.text for reply in earlier),
        )
