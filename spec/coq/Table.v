(** Generates runs of [step], evaluates them, and prints them as a table for the
    Go tests to replay. spec/internal/tie describes the notation. Nothing is
    proved here, and no theorem depends on this file. *)

From Coq Require Import Arith DecimalString List NArith String Uint63 ZArith.
From Sluice Require Import Buffer Queue Stream Tables Terms.
Import ListNotations.
Local Open Scope string_scope.

(** * Notation *)

Definition enclose (before after : string) (items : list string) :=
  match items with [] => "" | _ => before ++ concat "," items ++ after end.

Definition numbers ns := enclose "(" ")" (map show ns).
Definition elems xs := enclose "[" "]" (map (fun x => show (tag x)) xs).
Definition prioritised xs :=
  enclose "[" "]" (map (fun x => show (tag x) ++ "p" ++ NilZero.string_of_int (Z.to_int (priority x))) xs).
Definition about id word := show id ++ ":" ++ word.
Definition dequeue_word (up_to : bool) := if up_to then "upto" else "many".

Definition show_action c a :=
  match a with
  | Flush => "flush"
  | Cancel id => about id "cancel"
  | Arrive id cancelled o =>
      about id match o with
      | Enqueue batch => "enqueue" ++ (if is_priority c then prioritised else elems) batch
      | Dequeue up_to n => dequeue_word up_to ++ numbers [n]
      | Close false => "close"
      | Close true => "evict"
      | Size => "size"
      | IsClosed => "isclosed"
      end ++ if cancelled then " cancelled" else ""
  end.

Definition show_ending c (e : nat * outcome) :=
  about (fst e) match snd e, version c with
  | (Done | Enqueued), _ => "OK"
  | Answered value, _ => "OK" ++ numbers [value]
  | Dequeued batch, _ => "OK" ++ elems batch
  | Unimplemented, _ => "UNIMPLEMENTED"
  | Exhausted requested size _, _ => "OUT_OF_RANGE" ++ numbers [requested; size]
  | Refused _, TF0 => "ABORTED"
  | _, _ => "CANCELLED"
  end ++ elems (back_of (snd e)).

Definition show_enqueuer e :=
  about (enqueuer_id e) match e with Putting _ rest => "enqueue" ++ elems rest | Closing _ => "close" end.

Definition show_dequeuer d :=
  about (dequeuer_id d) (dequeue_word (up_to d) ++ numbers [need d] ++ elems (held d)).

Definition show_state q :=
  let head := (if closed q then "closed" else "open") ++ elems (buffer q) in
  concat " " (head :: map show_enqueuer (enqueuers q) ++ map show_dequeuer (dequeuers q)).

(** * Runs *)

(** The next action. Closes come late, since little can happen after one. *)
Definition choose c (atomic late : bool) dice (id next_tag : nat) q : action :=
  let n := roll dice 0 (Nat.min (capacity c) 9 + 4) in
  let call := Arrive id (Nat.eqb (roll dice 1 25) 0) in
  let batch := map (fun t => Elem t (Z.of_nat (roll (fork dice 2) t 4) - 1)) (seq next_tag n) in
  let parked := (enqueue_line q ++ dequeue_line q)%list in
  let enqueue := call (Enqueue batch) in
  let dequeue := call (Dequeue (Nat.eqb (roll dice 3 (match version c with TF2 => 2 | TF0 => 10 end)) 0) n) in
  let cancel :=
    match parked with
    | [] => if Nat.eqb id 0 then dequeue else Cancel (roll dice 4 id)
    | _ => Cancel (nth (roll dice 4 (List.length parked)) parked 0)
    end in
  let menu :=
    (repeat enqueue 7 ++ repeat dequeue 6 ++ repeat cancel (1 + List.length parked) ++ [call Size] ++
     (if late then [call (Close false); call (Close false); call (Close true); call IsClosed] else []) ++
     (if atomic then [] else repeat Flush 9))%list in
  nth (roll dice 5 (List.length menu)) menu Flush.

(** * Runs *)

Definition forget_ended q := Queue (buffer q) (takes q) (closed q) (enqueuers q) (dequeuers q) [].

(** [remaining] rows from the state [q]. A split run ends with a flush. *)
Fixpoint rows c (atomic : bool) dice (remaining id next_tag : nat) q : list string :=
  match remaining with
  | 0 => []
  | S remaining =>
      let a := if negb atomic && Nat.eqb remaining 0 then Flush
               else choose c atomic (Nat.ltb remaining 12) (fork dice remaining) id next_tag q in
      let q := fold_left (step c) (if atomic then atomically [a] else [a]) q in
      concat " | " [show_action c a; concat " " (map (show_ending c) (ended q)); show_state q]
      :: rows c atomic dice remaining (id + List.length (arrivals [a])) (next_tag + List.length (offered [a]))
              (forget_ended q)
  end%bool.

(** Run number [i]: its heading and its rows. Kinds, conditions and dialects take turns. *)
Definition queue_run (i : nat) : list string :=
  let dice := fork 0 i in
  let atomic := Nat.eqb (i mod 2) 0 in
  let tf0 := Nat.eqb (i mod 5) 0 in
  let capacity := nth (roll dice 0 10) [0; 1; 1; 2; 2; 3; 4; 6; 9; 20] 0 in
  let floor := roll dice 1 (Nat.min (S capacity) 4) in
  let '(kind, capacity, name) :=
    match i mod 3 with
    | 0 => (Fifo, capacity, "fifo")
    | 1 => (Priority, capacity, "priority")
    | _ => (Shuffle floor (philox_sample (seed dice 2, seed dice 3)), S capacity,
            "shuffle" ++ numbers [floor] ++ " seeds" ++ enclose "(" ")" (map show_N [seed dice 2; seed dice 3]))
    end in
  concat " " ["queue"; name; "capacity" ++ numbers [capacity];
              if tf0 then "tf0" else "tf2"; if atomic then "atomic" else "split"]
  :: rows (Config kind capacity (if tf0 then TF0 else TF2)) atomic (fork dice 4) 28 0 0 empty.

(** Draws a few samples, skips up to 2^64-1, and draws six. *)
Definition skip_row (i : nat) : string :=
  let dice := fork 1 i in
  let block := philox (seed dice 0) in
  let drawn := roll dice 2 6 in
  let n := N.shiftr (seed dice 3) (N.of_nat (i mod 65)) in
  let list ns := enclose "(" ")" (map show_N ns) in
  concat " " ["seeds" ++ list [seed dice 0; seed dice 1]; "draw" ++ numbers [drawn]; "skip" ++ list [n];
              "samples" ++ list (samples block 6 (skip block n (after block drawn (start (seed dice 1)))))].

Local Open Scope text_scope.
Set Printing Width 1000000.

Goal True.
  Redirect "runs" print_each queue_run 900.
  Redirect "skips" print_each (fun i => [skip_row i]) 260.
Abort.
