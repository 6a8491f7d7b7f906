(** Opening and reading an iterator, stage by stage. It reads beside model/iterator.go
    and model/stage_*.go. Definitions only.

    A pipeline has one iterator at a time. Its seed generators and caches outlast that
    iterator, and the next one finds them as they were left. *)

From Coq Require Import Arith Bool List NArith ZArith.
From Sluice Require Import Element Pipeline.
Import ListNotations.

Inductive result := Gave (e : element) | Ended | Failed.

(** * States *)

(** What a dataset keeps between iterators: how many samples its seed generator has
    given, and its cache once that is complete. *)
Record shared := Shared { generator : nat; cache : option (list element) }.

(** One stage's part of an iterator. It has taken [drawn] samples of [stream]. *)
Record cursor := Cursor { position : nat; flag : bool; stream : N * N; drawn : nat; lists : list (list element) }.

(** A tree of the same form as the pipeline. A stage that is not open has no cursor. *)
Inductive state := State (sh : shared) (c : option cursor) (inputs : list state).

Definition with_position n c := Cursor n (flag c) (stream c) (drawn c) (lists c).
Definition advance c := with_position (S (position c)) c.
Definition with_flag b c := Cursor (position c) b (stream c) (drawn c) (lists c).
Definition with_stream s c := Cursor (position c) (flag c) s 0 (lists c).
Definition with_lists l c := Cursor (position c) (flag c) (stream c) (drawn c) l.
Definition count_draw c := Cursor (position c) (flag c) (stream c) (S (drawn c)) (lists c).
Definition held c := concat (lists c).

Definition shared_of (s : state) := let (sh, _, _) := s in sh.
Definition cursor_of (s : state) := let (_, c, _) := s in c.
Definition inputs_of (s : state) := let (_, _, inputs) := s in inputs.
Definition is_open s := if cursor_of s then true else false.

(** Input [i]. One that does not exist is not open. *)
Definition input i (inputs : list state) := nth i inputs (State (Shared 0 None) None []).
Arguments input : simpl never.

(** Ends an iterator, and keeps the generators and caches. *)
Fixpoint drop (s : state) := let (sh, _, inputs) := s in State sh None (map drop inputs).

(** The state of a pipeline that is new. *)
Fixpoint unused (p : pipeline) := let (_, inputs) := p in State (Shared 0 None) None (map unused inputs).

(** * Lists *)

Fixpoint replace {A} i (x : A) l :=
  match l, i with [], _ => [] | _ :: l, 0 => x :: l | y :: l, S i => y :: replace i x l end.

(** Like [map], but [f] is also given each item's index, counted from [i]. *)
Definition map_from {A B} (f : nat -> A -> B) :=
  fix go i l := match l with [] => [] | x :: l => f i x :: go (S i) l end.

Fixpoint append_to_last e (lists : list (list element)) :=
  match lists with [] => [[e]] | [l] => [l ++ [e]] | l :: later => l :: append_to_last e later end.

(** Takes item [j], and closes the gap with item 0. *)
Definition take_item j (l : list element) :=
  match j, l with
  | _, [] => (Ended, [])
  | 0, first :: rest => (Gave first, rest)
  | S j, first :: rest => (Gave (nth j rest first), firstn j rest ++ first :: skipn (S j) rest)
  end.

Definition below n count := match count with Some k => n <? k | None => true end.

(** * Stages *)

(** Reads an input, and drops it if it has ended. *)
Definition dropping_at_end (read : state -> result * state) s :=
  match read s with (Ended, s) => (Ended, drop s) | other => other end.

(** Whether a stage opens input [i] when it is opened itself. *)
Definition opens_input st sh i :=
  match st with
  | Shuffle _ _ _ | Repeat (Some 0) | Take (Some 0) | Skip None => false
  | Cache => if cache sh then false else true
  | Concatenate => i =? 0
  | _ => true
  end.

(** [sample] is any source of samples. Three loops could go on for ever: those of
    Shuffle, Unbatch and DirectedInterleave. Each fails its read after [limit] turns,
    where the Go model has a limit on work. *)
Record setting := Setting { sample : N * N -> nat -> N; limit : nat }.

Section AnySetting.
  Variable env : setting.

  Definition draw_seeds s sh :=
    let g := generator sh in
    if fresh s then ((sample env (own s) g, sample env (own s) (g + 1)), Shared (g + 2) (cache sh)) else (own s, sh).

  (** ** Stages with at most one input *)

  Section OneInput.
    Variable open_input : state -> state.
    Variable read_and_keep : state -> result * state.
    Notation read_input := (dropping_at_end read_and_keep).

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
      (is_open s || below (position c) count) && ((length (lists c) <? 4) || (length (held c) =? 0)) && (length (held c) <? size).

    Definition start_epoch c s := if is_open s then c else advance (with_lists (lists c ++ [[]]) c).

    (** The bool says that the read fails. *)
    Fixpoint fill turns size count c s :=
      match wants_more size count c s, turns with
      | false, _ => (false, c, s)
      | true, 0 => (true, c, s)
      | true, S turns =>
          let c := start_epoch c s in
          match read_input (ensure_open s), flag c, count with
          | (Gave e, s), _, _ => fill turns size count (with_flag true (with_lists (append_to_last e (lists c)) c)) s
          | (Failed, s), _, _ => (true, c, s)
          | (Ended, s), false, None => (false, c, s)
          | (Ended, s), _, _ => fill turns size count c s
          end
      end.

    (** Draws from the oldest epoch that has elements, with new seeds for each that it passes. *)
    Fixpoint draw_from sd epochs c sh :=
      match epochs with
      | [] => (Ended, c, sh)
      | [] :: later => let (stream, sh) := draw_seeds sd sh in draw_from sd later (with_stream stream c) sh
      | l :: later =>
          let (r, l) := take_item (N.to_nat (sample env (stream c) (drawn c) mod N.of_nat (length l))) l in
          (r, count_draw (with_lists (l :: later) c), sh)
      end.

    Definition shuffle size count sd c sh s :=
      let '(failed, c, s) := fill (limit env) size count c s in
      if failed then (Failed, c, sh, s) else if length (held c) =? 0 then (Ended, c, sh, s) else (draw_from sd (lists c) c sh, s).

    (** [rows] are those of the last input element that have not been given yet. *)
    Fixpoint unbatch turns (rows : list element) s :=
      match rows, turns with
      | e :: rest, _ => (Gave e, rest, s)
      | [], 0 => (Failed, [], s)
      | [], S turns =>
          match read_input s with
          | (Gave e, s) => if can_unstack e then unbatch turns (unstack e) s else (Failed, [], s)
          | (r, s) => (r, [], s)
          end
      end.

    (** A cache whose input is open holds what that has given, and hands it over when it
        has all of it. It never drops the input. *)
    Definition write_cache (expected : amount) c sh s :=
      let (r, s) := read_and_keep s in
      let written := match r with Gave e => held c ++ [e] | _ => held c end in
      let has_all := match r, expected with Ended, _ => true | Gave _, Counted n => length written =? n | _, _ => false end in
      match has_all, cache sh with
      | true, None => (r, with_lists [] c, Shared (generator sh) (Some written), s)
      | _, _ => (r, with_lists [written] c, sh, s)
      end.

    Definition next_of (elements : list element) c :=
      match nth_error elements (position c) with Some e => (Gave e, advance c) | None => (Ended, c) end.

    Definition shard_gap shards index position := (index + shards - position mod shards) mod shards.

    (** Reads one element. [expected] is the stage's cardinality. *)
    Definition step_one st expected c sh s : result * cursor * shared * state :=
      match st with
      | Range start stop stride =>
          let n := (start + Z.of_nat (position c) * stride)%Z in
          if (if 0 <? stride then n <? stop else stop <? n)%Z then (Gave (number n), advance c, sh, s) else (Ended, c, sh, s)
      | Slices components => (next_of (unstack components) c, sh, s)
      | Random _ => (Gave (number (Z.of_N (sample env (stream c) (drawn c)))), count_draw c, sh, s)
      | Shuffle size count sd => shuffle size count sd c sh s
      | Repeat (Some count) => let '(r, c, s) := repeat_epochs (count - position c) c s in (r, c, sh, s)
      | Repeat None => let '(r, c, s) := repeat_endlessly 1 c s in (r, c, sh, s)
      | Take count =>
          let (r, s) := read_input (if below (position c) count then s else drop s) in
          (r, match r with Gave _ => advance c | _ => c end, sh, s)
      | Skip count =>
          match gather (match count, flag c with Some k, false => k | _, _ => 0 end) s with
          | (_, Some r, s) => (r, c, sh, s)
          | (_, None, s) => let (r, s) := read_input s in (r, with_flag true c, sh, s)
          end
      | Batch size drop_remainder =>
          match gather size s, drop_remainder with
          | (_, Some Failed, s), _ => (Failed, c, sh, s)
          | ([], _, s), _ | (_, Some _, s), true => (Ended, c, sh, s)
          | (rows, _, s), _ => (if can_stack rows then Gave (stack rows) else Failed, c, sh, s)
          end
      | Unbatch => let '(r, rows, s) := unbatch (limit env) (held c) s in (r, with_lists [rows] c, sh, s)
      | Shard shards index =>
          let gap := shard_gap shards index (position c) in
          match gather gap s with
          | (_, Some r, s) => (r, c, sh, s)
          | (_, None, s) =>
              let (r, s) := read_input s in (r, with_position (position c + gap + match r with Gave _ => 1 | _ => 0 end) c, sh, s)
          end
      | Cache => if is_open s then write_cache expected c sh s else (next_of (match cache sh with Some l => l | None => [] end) c, sh, s)
      | Concatenate | Zip | DirectedInterleave _ => (Ended, c, sh, s) (* see [step] *)
      end.
  End OneInput.

  (** ** Stages with several inputs *)

  Section SeveralInputs.
    Variable open_input : nat -> state -> state.
    Variable read_and_keep : nat -> state -> result * state.

    Definition read_at i inputs := let (r, s) := dropping_at_end (read_and_keep i) (input i inputs) in (r, replace i s inputs).

    (** Its position is the input that it reads, or 2 at the end. It keeps the first
        input until the second has ended too. *)
    Fixpoint concatenate inputs_left c inputs :=
      match inputs_left with
      | 0 => (Ended, c, map drop inputs)
      | S inputs_left =>
          let i := position c in
          let (r, s) := read_and_keep i (input i inputs) in
          let inputs := replace i s inputs in
          match r with
          | Ended => concatenate inputs_left (advance c) (if i =? 0 then replace 1 (open_input 1 (input 1 inputs)) inputs else inputs)
          | _ => (r, c, inputs)
          end
      end.

    (** The first input that ends or fails decides the result. *)
    Definition join a b := match a, b with Gave d, Gave e => Gave (d ++ e) | Gave _, _ => b | _, _ => a end.

    (** Reads every input, whatever the others give. An end anywhere drops them all. *)
    Definition zip inputs :=
      let (parts, inputs) := split (map_from (fun i => dropping_at_end (read_and_keep i)) 0 inputs) in
      (fold_right join (Gave []) parts, if forallb is_open inputs then inputs else map drop inputs).

    (** The input that a selector's element names, if it names one of [choices]. *)
    Definition selected (e : element) choices :=
      match e with [Number i] => if ((0 <=? i) && (i <? Z.of_nat choices))%Z then Some (S (Z.to_nat i)) else None | _ => None end.

    Fixpoint interleave turns (stop_on_empty : bool) inputs :=
      match turns with
      | 0 => (Failed, inputs)
      | S turns =>
          match read_at 0 inputs with
          | (Ended, inputs) => (Ended, map drop inputs)
          | (Failed, inputs) => (Failed, inputs)
          | (Gave e, inputs) =>
              match selected e (length inputs - 1) with
              | None => (Failed, inputs)
              | Some i =>
                  if is_open (input i inputs) then
                    match read_at i inputs with
                    | (Ended, inputs) =>
                        if stop_on_empty || negb (existsb is_open (tl inputs)) then (Ended, map drop inputs)
                        else interleave turns stop_on_empty inputs
                    | other => other
                    end
                  else interleave turns stop_on_empty inputs (* it ended earlier *)
              end
          end
      end.

    Definition step st expected c sh inputs : result * cursor * shared * list state :=
      match st with
      | Concatenate => let '(r, c, inputs) := concatenate (2 - position c) c inputs in (r, c, sh, inputs)
      | Zip => let (r, inputs) := zip inputs in (r, c, sh, inputs)
      | DirectedInterleave stop_on_empty => let (r, inputs) := interleave (limit env) stop_on_empty inputs in (r, c, sh, inputs)
      | _ =>
          let '(r, c, sh, s) := step_one (open_input 0) (read_and_keep 0) st expected c sh (input 0 inputs) in
          (r, c, sh, replace 0 s inputs)
      end.
  End SeveralInputs.

  (** * Pipelines *)

  (** Opens a new iterator, with the generators and caches of [s]. *)
  Fixpoint open (p : pipeline) s : state :=
    let (st, inputs) := p in
    let drawn := match seeds_of st with Some sd => draw_seeds sd (shared_of s) | None => ((0, 0)%N, shared_of s) end in
    State (snd drawn) (Some (Cursor 0 false (fst drawn) 0 []))
      (map_from (fun i q => (if opens_input st (shared_of s) i then open q else drop) (input i (inputs_of s))) 0 inputs).

  (** Reads one element. An iterator that is not open has ended. *)
  Fixpoint read p s : result * state :=
    match p, s with
    | Pipeline st inputs, State sh (Some c) states =>
        let '(r, c, sh, states) :=
          step (fun i => nth i (map open inputs) drop) (fun i => nth i (map read inputs) (pair Ended)) st (cardinality p) c sh states in
        (r, State sh (Some c) states)
    | _, _ => (Ended, s)
    end.

  (** The results of the next [n] reads, and the state after them. *)
  Fixpoint results p n s := match n with 0 => [] | S n => fst (read p s) :: results p n (snd (read p s)) end.
  Fixpoint after_reads p n s := match n with 0 => s | S n => after_reads p n (snd (read p s)) end.
End AnySetting.
