"""Where a loader stands between epochs."""

from dataclasses import dataclass, field

from headrace.lib._engine import Progress


@dataclass
class Position:
    """Decides where the next loop starts, from set_epoch(), a restored state and how the last loop ended."""

    next: Progress = field(default_factory=Progress)  # unless set_epoch() has chosen another epoch
    chosen_epoch: int | None = None
    left_at: Progress | None = None  # where the last loop was cut short, for state_dict()
    unfinished_epoch: int | None = None  # the latest to begin, until its loop has seen StopIteration
    spent_epoch: int | None = None  # a restored state was saved after this epoch's last batch
    padded_epoch: int | None = None  # restored from version 1, which evened ranks out only by padding

    @classmethod
    def restored(cls, progress: Progress, *, pads_only: bool, after_last_batch: bool) -> "Position":
        spent = progress.epoch - 1 if after_last_batch else None
        padded = progress.epoch if pads_only and progress.in_epoch else None
        return cls(progress, unfinished_epoch=spent, spent_epoch=spent, padded_epoch=padded)

    def upcoming(self) -> Progress:
        keeps_place = self.chosen_epoch in (None, self.next.epoch, self.spent_epoch)
        return self.next if keeps_place else self.next.start_of(self.chosen_epoch or 0)

    def choose(self, epoch: int) -> None:
        self.chosen_epoch, self.left_at = epoch, None

    def take_spent_epoch(self) -> bool:
        """Whether the next loop is empty, because a program that counts epochs itself chose the one that is over."""
        if self.chosen_epoch is None or self.chosen_epoch != self.spent_epoch:
            return False
        self.chosen_epoch = self.spent_epoch = None
        return True

    def begin(self, start: Progress) -> None:
        self.next, self.unfinished_epoch = start.start_of(start.epoch + 1), start.epoch
        self.chosen_epoch = self.left_at = None

    def leave(self, epoch: int, place: Progress) -> None:
        """The next loop gives the following epoch, however far this one got."""
        is_whole = place.epoch == epoch + 1
        self.next = place if is_whole else place.start_of(epoch + 1)
        self.left_at = None if is_whole or self.chosen_epoch is not None else place
