(** Generates batches of a padding queue, evaluates them, and prints them as histories
    for the Go tests to replay. Nothing is proved here, and no theorem depends on this file. *)

From Coq Require Import Arith Bool List NArith String Uint63 ZArith.
From Sluice Require Import Tables Histories Padding.
Import ListNotations.
Local Open Scope string_scope.

(** A component's dtype and declared shape. Go pads strings apart from the dtypes of a fixed size. *)
Definition some_component dice :=
  (nth (roll dice 0 3) ["int64"; "int16"] "string",
   map (fun d => nth (roll dice (10 + d) 12) [Some 0; Some 1; Some 2; Some 3] None) (seq 0 (nth (roll dice 1 8) [0; 1; 1; 2; 2; 2] 3))).

(** No item is 0, so each shows among the padding. *)
Definition some_tensor (declared : list (option nat)) dice :=
  let size '(d, known) := match known with Some n => n | None => nth (roll dice d 8) [0; 1; 1; 2; 2; 2] 3 end in
  let sizes := map size (combine (seq 0 3) declared) in
  Dense sizes (map (fun k => Z.of_nat (1 + roll dice (10 + k) 99)) (seq 0 (volume sizes))).

Definition show_tensor dtype t :=
  json_tensor dtype (dims t) (map (fun n => if dtype =? "string" then quoted (if (n =? 0)%Z then "" else show_Z n) else show_Z n) (items t)).

(** Makes a queue, enqueues up to four elements, and takes them as one batch. *)
Definition padding_run i :=
  let dice := fork 8%uint63 i in
  let count := nth (i mod 8) [0; 1; 2; 2; 3; 3] 4 in
  let each (f : nat -> string -> list (option nat) -> string) :=
    map (fun c => let (dtype, declared) := some_component (fork dice c) in f c dtype declared) (seq 0 (1 + roll dice 9 2)) in
  let tensor r c declared := some_tensor declared (fork (fork dice (10 + c)) r) in
  let show_size size := match size with Some n => show n | None => "-1" end in
  (begin "padding" i
   :: call 1 "PaddingFIFOQueue" 0
        [("component_types", array (each (fun _ dtype _ => quoted dtype))); ("shapes", array (each (fun _ _ declared => array (map show_size declared))))] [] []
   ++ flat_map (fun r => call (2 + r) "QueueEnqueue" 1 [] (each (fun c dtype declared => show_tensor dtype (tensor r c declared))) []) (seq 0 count)
   ++ call (2 + count) "QueueDequeueMany" 1 [("n", show count)] []
        (outputs (each (fun c dtype declared => show_tensor dtype (padded_batch declared (map (fun r => tensor r c declared) (seq 0 count)))))))%list.

Local Open Scope text_scope.
Set Printing Width 1000000.

Goal True.
  Redirect "padding" print_each padding_run 320.
Abort.
