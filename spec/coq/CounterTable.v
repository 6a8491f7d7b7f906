(** Generates calls on counters, evaluates them, and prints them as histories
    for the Go tests to replay. Nothing is proved here, and no theorem depends on this file. *)

From Coq Require Import Arith Bool List NArith String Uint63 ZArith.
From Sluice Require Import Tables Histories Counter.
Import ListNotations.
Local Open Scope string_scope.

Fixpoint obtains dice remaining id counter : list string :=
  match remaining with
  | 0 => []
  | S remaining =>
      let words := map (fun k => quoted (show k)) (seq 0 (roll dice remaining 6)) in
      let (result, counter) := obtain_next words counter in
      (call id "ObtainNext" 1 [] [json_tensor "string" [List.length words] words] (or_invalid (fun w => [json_tensor "string" [] [w]]) result)
       ++ call (S id) "ReadVariable" 1 [] [] (outputs [json_tensor "int64" [] [show_Z counter]]) ++ obtains dice remaining (2 + id) counter)%list
  end.

Definition counter_run i :=
  let start := nth (i mod 8) [-1; 0; 3; 100; -2; -7; 2 ^ 63 - 2; 2 ^ 63 - 1]%Z 0%Z in
  (begin "counter" i :: call 1 "Variable" 0 [] [json_tensor "int64" [] [show_Z start]] [] ++ obtains (fork 3%uint63 i) 5 2 start)%list.

Local Open Scope text_scope.
Set Printing Width 1000000.

Goal True.
  Redirect "counters" print_each counter_run 40.
Abort.
