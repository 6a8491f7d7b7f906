(** What the files that print tables have in common. *)

From Coq Require Import DecimalString List NArith String Uint63 ZArith.
Import ListNotations.
Local Open Scope string_scope.

Definition show_N n := NilZero.string_of_uint (N.to_uint n).
Definition show n := show_N (N.of_nat n).

(** * Choices

    [dice] is a seed. [fork] derives an independent one, and [roll] a number below [n]. *)

Definition fork (dice : int) (i : nat) : int :=
  let mix x := ((x lxor (x >> 31)) * 0x3f58476d1ce4e5b9)%uint63 in
  mix (mix (dice + of_Z (Z.of_nat (S i)))%uint63).

Definition roll dice i (n : nat) : nat := Z.to_nat (to_Z ((fork dice i >> 20) mod of_Z (Z.of_nat n))%uint63).

Definition seed dice i : N := Z.to_N (2 * to_Z (fork dice i) + 1).

(** * Printing *)

(** Coq prints bytes several times faster than it prints a [string]. *)
Record text := Text { bytes : list Byte.byte }.
Declare Scope text_scope.
String Notation text Text bytes : text_scope.

Definition lines (l : list string) := Text (list_byte_of_string (concat (String (Ascii.ascii_of_nat 10) "") l)).

Ltac print_each f count :=
  lazymatch count with
  | S ?i => print_each f i; let t := eval vm_compute in (lines (f i)) in idtac t
  | 0 => idtac
  end.
