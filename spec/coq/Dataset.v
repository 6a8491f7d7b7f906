(** The dataset stages of release 1, with their seed generators, checkpoints and
    snapshots. It reads beside model/stage_*.go and model/checkpoint.go.

    Integers are exact, and a shuffle's buffer has a size. A count of [None] is a
    negative one. The definitions hold for any source of samples. *)

From Coq Require Import Arith List NArith ZArith.
Import ListNotations.

Inductive element := Number (n : Z) | Rows (rows : list element).
Inductive result := Gave (e : element) | Ended | Failed.

Record seeds := Seeds { own : N * N; fresh : bool }.

Inductive stage :=
| Range (start stop stride : Z)
| Slices (rows : list element)
| Random (s : seeds)
| Shuffle (size : nat) (count : option nat) (s : seeds) (** ShuffleAndRepeat; the plain one has count 1 *)
| Repeat (count : option nat)
| Take (count : option nat)
| Skip (count : option nat)
| Batch (size : nat) (drop_remainder : bool).

(** The last stage comes first. *)
Definition pipeline := list stage.

(** One stage's part of an iterator. It has taken [drawn] samples of [stream]. *)
Record cursor := Cursor { position : nat; flag : bool; stream : N * N; drawn : nat; lists : list (list element) }.

(** A cursor for each stage that is open, and the count of each stage's seed generator. *)
Definition state := (list cursor * list nat)%type.

Definition advance c := Cursor (S (position c)) (flag c) (stream c) (drawn c) (lists c).
Definition with_flag b c := Cursor (position c) b (stream c) (drawn c) (lists c).
Definition with_stream s c := Cursor (position c) (flag c) s 0 (lists c).
Definition with_lists l c := Cursor (position c) (flag c) (stream c) (drawn c) l.
Definition count_draw c := Cursor (position c) (flag c) (stream c) (S (drawn c)) (lists c).

Definition is_open (s : state) := match fst s with [] => false | _ => true end.
Definition drop (s : state) : state := ([], snd s).
Definition below n count := match count with Some k => n <? k | None => true end.

Fixpoint shape e := match e with Number _ => [] | Rows l => length l :: match l with e :: _ => shape e | [] => [] end end.
Definition stack rows :=
  let alike e := if list_eq_dec Nat.eq_dec (shape e) (shape (hd e rows)) then true else false in
  if forallb alike rows then Gave (Rows rows) else Failed.

Definition held c := length (concat (lists c)).

Fixpoint append_to_last e (lists : list (list element)) :=
  match lists with [] => [[e]] | [l] => [l ++ [e]] | l :: later => l :: append_to_last e later end.

(** Takes item [j], and closes the gap with item 0. *)
Definition take_item j (l : list element) :=
  match j, l with
  | _, [] => (Ended, [])
  | 0, first :: rest => (Gave first, rest)
  | S j, first :: rest => (Gave (nth j rest first), firstn j rest ++ first :: skipn (S j) rest)
  end.

Definition seeds_of st := match st with Random s | Shuffle _ _ s => Some s | _ => None end.

Definition opens_input st :=
  match st with
  | Repeat (Some 0) | Take (Some 0) | Skip None => false
  | Repeat _ | Take _ | Skip _ | Batch _ _ => true
  | _ => false
  end.

Section AnySamples.
  Variable sample : N * N -> nat -> N.

  Definition draw_seeds s g := if fresh s then ((sample (own s) g, sample (own s) (g + 1)), g + 2) else (own s, g).

  (** * One stage, over any input *)

  Section AnyInput.
    Variable open_input : state -> state.
    Variable read_input : state -> result * state.

    Definition ensure_open s := if is_open s then s else open_input s.

    (** Up to [n] elements, and the result that cut them short, if any. *)
    Fixpoint gather n s : list element * option result * state :=
      match n with
      | 0 => ([], None, s)
      | S n =>
          match read_input s with
          | (Gave e, s) => let '(later, cut, s) := gather n s in (e :: later, cut, s)
          | (r, s) => ([], Some r, s)
          end
      end.

    Fixpoint repeat_epochs epochs c s :=
      match epochs, is_open s with
      | S epochs, true =>
          match read_input s with
          | (Ended, s) => repeat_epochs epochs (advance c) (open_input s) (* after the last epoch too *)
          | (r, s) => (r, c, s)
          end
      | _, _ => (Ended, c, drop s)
      end.

    (** The flag says that the input has given an element since it was opened. *)
    Fixpoint repeat_endlessly tries c s :=
      match tries, read_input (ensure_open s) with
      | _, (Gave e, s) => (Gave e, with_flag true c, s)
      | S tries, (Ended, s) => if flag c then repeat_endlessly tries (with_flag false c) s else (Ended, c, s)
      | _, (r, s) => (r, c, s)
      end.

    (** A shuffle has a list for each epoch that it holds. Its position is how often it
        has opened its input, and its flag says that the input has given an element. *)
    Definition wants_more size count c s :=
      ((is_open s || below (position c) count) && ((length (lists c) <? 4) || (held c =? 0)) && (held c <? size))%bool.

    Definition start_epoch c s := if is_open s then c else advance (with_lists (lists c ++ [[]]) c).

    (** The bool says that the input has failed. *)
    Fixpoint fill fuel size count c s :=
      match fuel, wants_more size count c s with
      | S fuel, true =>
          let c := start_epoch c s in
          match read_input (ensure_open s), flag c, count with
          | (Gave e, s), _, _ => fill fuel size count (with_flag true (with_lists (append_to_last e (lists c)) c)) s
          | (Failed, s), _, _ => (true, c, s)
          | (Ended, s), false, None => (false, c, s)
          | (Ended, s), _, _ => fill fuel size count c s
          end
      | _, _ => (false, c, s)
      end.

    (** Draws from the oldest epoch that has elements, with new seeds for each that it passes. *)
    Fixpoint draw_from sd epochs c g :=
      match epochs with
      | [] => (Ended, c, g)
      | [] :: later => let (stream, g) := draw_seeds sd g in draw_from sd later (with_stream stream c) g
      | l :: later =>
          let (r, l) := take_item (N.to_nat (sample (stream c) (drawn c) mod N.of_nat (length l))) l in
          (r, count_draw (with_lists (l :: later) c), g)
      end.

    (** A turn of [fill] adds an element or ends an epoch, so this fuel is enough. *)
    Definition shuffle size count sd c g s :=
      let '(failed, c, s) := fill (5 + size + match count with Some k => k | None => 0 end) size count c s in
      if failed then (Failed, c, g, s) else if held c =? 0 then (Ended, c, g, s) else (draw_from sd (lists c) c g, s).

    (** Reads one element of a stage whose generator has the count [g]. *)
    Definition step st c g s : result * cursor * nat * state :=
      match st with
      | Range start stop stride =>
          let n := (start + Z.of_nat (position c) * stride)%Z in
          if (if 0 <? stride then n <? stop else stop <? n)%Z then (Gave (Number n), advance c, g, s) else (Ended, c, g, s)
      | Slices rows =>
          match nth_error rows (position c) with Some e => (Gave e, advance c, g, s) | None => (Ended, c, g, s) end
      | Random _ => (Gave (Number (Z.of_N (sample (stream c) (drawn c)))), count_draw c, g, s)
      | Shuffle size count sd => shuffle size count sd c g s
      | Repeat (Some count) => let '(r, c, s) := repeat_epochs (count - position c) c s in (r, c, g, s)
      | Repeat None => let '(r, c, s) := repeat_endlessly 1 c s in (r, c, g, s)
      | Take count =>
          let (r, s) := read_input (if below (position c) count then s else drop s) in
          (r, match r with Gave _ => advance c | _ => c end, g, s)
      | Skip count =>
          match gather (match count, flag c with Some k, false => k | _, _ => 0 end) s with
          | (_, Some r, s) => (r, c, g, s)
          | (_, None, s) => let (r, s) := read_input s in (r, with_flag true c, g, s)
          end
      | Batch size drop_remainder =>
          match gather size s, drop_remainder with
          | (_, Some Failed, s), _ => (Failed, c, g, s)
          | ([], _, s), _ | (_, Some _, s), true => (Ended, c, g, s)
          | (rows, _, s), _ => (stack rows, c, g, s)
          end
      end.
  End AnyInput.

  (** * Pipelines *)

  (** Opens a new iterator, given the generators. *)
  Fixpoint open (p : pipeline) (gs : list nat) : state :=
    match p, gs with
    | st :: input, g :: gs =>
        let (stream, g) := match seeds_of st with Some sd => draw_seeds sd g | None => ((0, 0)%N, g) end in
        let (cs, gs) := if opens_input st then open input gs else ([], gs) in
        (Cursor 0 false stream 0 [] :: cs, g :: gs)
    | _, _ => ([], gs)
    end.

  Definition dropping_at_end (read : state -> result * state) s :=
    match read s with (Ended, s) => (Ended, drop s) | other => other end.

  Fixpoint read (p : pipeline) (s : state) : result * state :=
    match p, s with
    | st :: input, (c :: cs, g :: gs) =>
        let '(r, c, g, (cs, gs)) := step (fun s => open input (snd s)) (dropping_at_end (read input)) st c g (cs, gs) in
        (r, (c :: cs, g :: gs))
    | _, _ => (Ended, s)
    end.

  (** The generators of a pipeline that is new. *)
  Definition unused (p : pipeline) := map (fun _ => 0) p.

  (** The results of the next [n] reads, and the state after them. *)
  Fixpoint results p n s := match n with 0 => [] | S n => fst (read p s) :: results p n (snd (read p s)) end.
  Fixpoint after_reads p n s := match n with 0 => s | S n => after_reads p n (snd (read p s)) end.

  (** * Checkpoints and snapshots *)

  (** Each stage that is open, stream included, with its generator. *)
  Definition save (s : state) := combine (fst s) (snd s).

  (** Copies stored stages into a newly opened iterator, towards the source. On the
      way, Repeat and Shuffle open their inputs anew, which draws seeds. Only a
      snapshot has an endless Repeat's flag. *)
  Fixpoint load (snapshot : bool) (p : pipeline) (stored : list (cursor * nat)) (gs : list nat) : state :=
    match p, stored, gs with
    | st :: input, (c, g) :: stored, _ :: gs =>
        let goes_on := match stored with [] => false | _ => true end in
        let gs := match st, goes_on with (Repeat _ | Shuffle _ _ _), true => snd (open input gs) | _, _ => gs end in
        let (cs, gs) := load snapshot input stored gs in
        (match st, snapshot with Repeat None, false => with_flag goes_on c | _, _ => c end :: cs, g :: gs)
    | _, _, _ => ([], gs)
    end.

  (** Restores a checkpoint into a target whose generators stand at [gs]. *)
  Definition restore p stored gs := load false p stored (snd (open p gs)).

  Definition snapshot (s : state) := (save s, snd s).
  Definition resume p (taken : list (cursor * nat) * list nat) : state :=
    (fst (load true p (fst taken) (snd (open p (unused p)))), snd taken).
End AnySamples.

(** * Terms for the theorems *)

Definition reshuffles st := match seeds_of st with Some sd => fresh sd | None => false end.

(** Any counts that the generators of [p] can have: only those that reshuffle ever move. *)
Definition generators_of (p : pipeline) gs := Forall2 (fun st g => reshuffles st = false -> g = 0) p gs.

(** No stage beyond the open ones reshuffles, and each endless Repeat with an open
    input, and no other, has had an element from that. *)
Fixpoint storable (p : pipeline) (cs : list cursor) :=
  match p, cs with
  | st :: input, c :: cs => (st = Repeat None -> flag c = is_open (cs, [])) /\ storable input cs
  | _, _ => Forall (fun st => reshuffles st = false) p
  end.
