(** Saving and restoring an iterator. TensorFlow's checkpoint reads beside
    model/checkpoint.go, and the Go API's Save and Snapshot beside checkpoint.go and
    snapshot.go in impl/internal/kernel. Definitions only.

    The target is the same pipeline, in any state. Bytes are left out. *)

From Coq Require Import Arith Bool List.
From Sluice Require Import Pipeline Dataset.
Import ListNotations.

Inductive checkpoint := NotOpen | Stored (sh : shared) (c : cursor) (inputs : list checkpoint).

Definition was_open stored := match stored with NotOpen => false | _ => true end.

(** SerializeIterator: each stage that is open, with its generator or cache. *)
Fixpoint serialize s := match s with State sh (Some c) inputs => Stored sh c (map serialize inputs) | _ => NotOpen end.

(** Whether a restore opens input [i] anew on its way, which draws seeds. *)
Definition reopens st i := match st with Repeat _ | Shuffle _ _ _ | Cache => true | Concatenate => i =? 1 | _ => false end.

(** TensorFlow's checkpoint loses two things of an open stage. An endless Repeat never
    counts its input as newly opened, and the writer of a complete cache becomes a
    reader at the end. *)
Definition as_tensorflow_restores st sh c (inputs : list checkpoint) :=
  let input_was_open := was_open (nth 0 inputs NotOpen) in
  match st, cache sh with
  | Repeat None, _ => (with_flag input_was_open c, inputs)
  | Cache, Some all => if input_was_open then (with_lists [] (with_position (length all) c), []) else (c, inputs)
  | _, _ => (c, inputs)
  end.

Section AnySetting.
  Variable env : setting.

  (** Copies the stored stages into a newly opened iterator, towards the sources. What
      lies beyond them keeps the generators and caches of the target. *)
  Fixpoint load (exact : bool) p stored target : state :=
    match p, stored with
    | Pipeline st inputs, Stored sh c stored_inputs =>
        let (c, stored_inputs) := if exact then (c, stored_inputs) else as_tensorflow_restores st sh c stored_inputs in
        let load_input i q :=
          let stored := nth i stored_inputs NotOpen in
          let target := input i (inputs_of target) in
          load exact q stored (if reopens st i && was_open stored then open env q target else target) in
        State sh (Some c) (map_from load_input 0 inputs)
    | _, NotOpen => drop target
    end.

  (** DeserializeIterator. *)
  Definition deserialize p stored target := load false p stored (open env p target).

  (** Sets every generator and cache of [s] to that of [stored], open or not. *)
  Fixpoint load_shared (p : pipeline) stored s : state :=
    let (st, inputs) := p in
    State (shared_of (if caches st || if seeds_of st then true else false then stored else s)) (cursor_of s)
      (map_from (fun i q => load_shared q (input i (inputs_of stored)) (input i (inputs_of s))) 0 inputs).

  (** Iterator.Save: the open stages, and then every generator and cache. *)
  Definition save s := (serialize s, drop s).

  (** Iterator.Restore, of what [save] gave. *)
  Definition restore p (saved : checkpoint * state) target := load_shared p (snd saved) (load true p (fst saved) (open env p target)).

  (** A snapshot holds the pipeline and what [save] gives. Resume builds that pipeline anew. *)
  Definition resume p saved := restore p saved (unused p).
End AnySetting.
