#!/bin/sh
# ssh runs this in place of prompting. Question and answer pass through two of orch's FIFOs.
[ -z "$SSH_ASKPASS_PROMPT" ] || exit 1 # A notice or a request to confirm, which takes no text.
[ -p "$ORCH_ASKPASS/question" ] || exit 1
printf '%s\000' "$1" >"$ORCH_ASKPASS/question" && exec head -n 1 "$ORCH_ASKPASS/answer"
