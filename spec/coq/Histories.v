(** Writes the history format, for the tables that are histories. *)

From Coq Require Import Arith DecimalString List String ZArith.
From Sluice Require Import Tables.
Import ListNotations.
Local Open Scope string_scope.

Definition show_Z n := NilZero.string_of_int (Z.to_int n).
Definition show_bool (b : bool) := if b then "true" else "false".
Definition quoted s := """" ++ s ++ """".
Definition array items := "[" ++ concat "," items ++ "]".
Definition object (fields : list (string * string)) := "{" ++ concat "," (map (fun f => quoted (fst f) ++ ":" ++ snd f) fields) ++ "}".
Definition json_tensor dtype dims data := object [("dtype", quoted dtype); ("shape", array (map show dims)); ("data", array data)].

Definition begin name i := object [("event", quoted "begin"); ("format", "2"); ("name", quoted (name ++ "-" ++ show i))].
Definition outputs tensors := [("outputs", array tensors)].
Definition code name := [("code", quoted name)].
Definition or_invalid {A} (f : A -> list string) (result : option A) := match result with Some a => outputs (f a) | None => code "INVALID_ARGUMENT" end.

(** A call and its return. An [on] of 0 is none. *)
Definition call id op on attrs inputs result :=
  [object ([("event", quoted "call"); ("id", show id); ("op", quoted op); ("on", if (on =? 0)%nat then "null" else show on); ("attrs", object attrs)]
           ++ match inputs with [] => [] | _ => [("inputs", array inputs)] end);
   object (("event", quoted "return") :: ("id", show id) :: result)].
