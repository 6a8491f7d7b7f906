(** Generates calls on optionals, evaluates them, and prints them as histories
    for the Go tests to replay. Nothing is proved here, and no theorem depends on this file. *)

From Coq Require Import Arith Bool List NArith String Uint63 ZArith.
From Sluice Require Import Tables Histories Optional.
Import ListNotations.
Local Open Scope string_scope.

Definition dtype_name d :=
  match d with None => "variant" | Some Bool => "bool" | Some Text => "string" | Some (Numeric k) => nth k ["int64"; "int32"] "float64" end.

Fixpoint show_tensor t :=
  match t with
  | Plain d dims xs =>
      json_tensor (dtype_name (Some d)) dims (map (fun x => match d with Bool => show_bool (negb (x =? 0)%Z) | Text => quoted (show_Z x) | _ => show_Z x end) xs)
  | Nothing => json_tensor "variant" [] [object [("optional", "null")]]
  | Something ts => json_tensor "variant" [] [object [("optional", array (show_tensors ts))]]
  end
with show_tensors ts := match ts with Nil => [] | Cons t rest => show_tensor t :: show_tensors rest end.

(** [form] draws the outline and [dice] the items. Where [dice] says so, it draws the outline too. *)
Fixpoint some_tensors depth form dice :=
  let one k :=
    let (form, dice) := (fork (if (roll dice (20 + k) 12 =? 0)%nat then dice else form) k, fork dice k) in
    match depth, roll form 0 8 with
    | S depth, (0 | 1 | 2) => Something (some_tensors depth form dice)
    | _, 3 => Nothing
    | _, _ =>
        let dims := nth (roll form 1 4) [[]; [2]; [1; 2]] [] in
        Plain (nth (roll form 2 16) [Bool; Text; Numeric 1; Numeric 1; Numeric 2; Numeric 2] (Numeric 0)) dims
          (map (fun j => Z.of_nat (roll dice j 19) - 9)%Z (seq 0 (fold_right mult 1 dims)))
    end in
  fold_right Cons Nil (map one (seq 3 (1 + roll (if (roll dice 30 20 =? 0)%nat then dice else form) 9 2))).

Definition optional_run i :=
  let value k := some_tensors 2 (fork 4%uint63 i) (fork (fork 5%uint63 i) k) in
  let optional k := if (roll (fork 6%uint63 i) k 10 =? 0)%nat then Nothing else Something (value k) in
  let (a, b) := (optional 0, optional 1) in
  let expected := signatures (value 1) in
  let sole t := [show_tensor t] in
  (begin "optional" i :: call 1 "OptionalFromValue" 0 [] (show_tensors (value 0)) (or_invalid sole (from_value (value 0)))
   ++ call 2 "OptionalHasValue" 0 [] (sole a) (or_invalid (fun has => [json_tensor "bool" [] [show_bool has]]) (has_value a))
   ++ call 3 "OptionalGetValue" 0
        [("output_types", array (map (fun s => quoted (dtype_name (fst s))) expected)); ("output_shapes", array (map (fun s => array (map show (snd s))) expected))]
        (sole a) (or_invalid show_tensors (get_value expected a))
   ++ call 4 "ZerosLike" 0 [] (sole a) (or_invalid sole (zeros_like a))
   ++ call 5 "AddN" 0 [] [show_tensor a; show_tensor b] (or_invalid sole (add a b)))%list.

Local Open Scope text_scope.
Set Printing Width 1000000.

Goal True.
  Redirect "optionals" print_each optional_run 200.
Abort.
