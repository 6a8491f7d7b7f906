package frompython

import (
	"strings"
)

// This file lists the code that sluice does not evaluate, but knows to be harmless
// in some way. Names are spelt as moduleValue spells them.

func setOf(words string) map[string]bool {
	set := make(map[string]bool)
	for _, word := range strings.Fields(words) {
		set[word] = true
	}
	return set
}

var (
	// displays has the modules for printing, paths, time and plotting. They change none of their arguments.
	displays = setOf(`os sys pathlib glob shutil tempfile time datetime logging warnings pprint json re math string textwrap
		platform gc matplotlib plt seaborn IPython zipfile tarfile urllib __future__ open`)

	// computes has the modules that know nothing of TensorFlow, but may change their arguments.
	computes = setOf(`np pd random scipy sklearn skimage PIL cv2 tqdm itertools functools operator collections copy
		statistics heapq bisect csv io h5py types enum abc dataclasses contextlib argparse typing`)

	// quietImports has further modules that do nothing when they are imported.
	quietImports = setOf(`tensorflow numpy pandas keras tensorflow_datasets tensorflow_hub absl pickle subprocess threading multiprocessing`)

	// prints has the functions that do not even loop over what they are given.
	prints = setOf(`print repr str bool type id hash len format hasattr callable tf.print logging pprint warnings os pathlib time datetime`)

	// pythonFunctions has the other built-in functions that change nothing.
	pythonFunctions = setOf(`abs all any bin bytes chr dict divmod enumerate filter float frozenset hex int isinstance iter list map max min
		oct ord pow range reversed round set slice sorted sum tuple zip staticmethod classmethod property`)

	// looksOnly has the functions of NumPy and pandas, and the methods of any well-known
	// value, that change nothing unless they are given an output.
	looksOnly = setOf(`all allclose any arange argmax argmin argsort array array_equal array_split asarray astype bincount ceil choice
		column_stack concatenate copy count count_nonzero cumsum decode default_rng describe DataFrame empty encode endswith exists
		expand_dims eye flatten floor full get head hstack index info item items join keys linspace lower max mean min nonzero normal numpy
		ones ones_like permutation prod rand randint randn random RandomState ravel read read_csv repeat replace reshape round save savez
		seed set_printoptions split sqrt squeeze stack startswith std strip sum tile to_numpy tolist transpose uniform unique upper
		value_counts values vstack where zeros zeros_like tqdm trange`)

	// takesTwoArrays has those of them whose second argument is no output.
	takesTwoArrays = strings.Fields(`allclose array_equal array_split save savez where`)

	logs   = strings.Fields(`debug info warning error critical`)
	setsUp = strings.Fields(`add compile summary setLevel __enter__ __exit__`) // methods of TensorFlow's values that make no random op

	// drawsNothing has the parts of TensorFlow and Keras 3 that make no random op of TensorFlow's.
	drawsNothing = setOf(`tf.config tf.get_logger tf.logging tf.autograph.set_verbosity tf.device tf.name_scope tf.summary tf.io tf.strings
		tf.debugging tf.test.gpu_device_name tf.test.is_gpu_available tf.test.is_built_with_cuda tf.executing_eagerly tf.TensorSpec
		tf.TensorShape tf.Variable tf.zeros tf.ones tf.one_hot tf.reshape tf.expand_dims tf.squeeze tf.transpose tf.where tf.argmax
		tf.reduce_mean tf.reduce_max tf.reduce_min tf.concat tf.nn.relu tf.nn.softmax
		keras.Input keras.Model keras.Sequential keras.models.Model keras.models.Sequential keras.layers keras.optimizers keras.losses
		keras.metrics keras.callbacks keras.regularizers keras.datasets keras.ops keras.utils.to_categorical keras.utils.get_file`)

	// makesOp has functions whose result is never the tensor that they are given.
	makesOp = setOf(`tf.io tf.strings tf.random tf.one_hot tf.reshape tf.expand_dims tf.squeeze tf.where tf.argmax tf.image.decode_jpeg
		tf.image.decode_png tf.image.decode_image tf.image.resize tf.image.random_flip_left_right tf.image.random_crop tf.py_function
		tf.numpy_function`)

	// callsArgument has those of the harmless functions that may call what they are given.
	callsArgument = setOf(`map filter sorted min max iter re json keras tf.Variable`)

	// plainAttributes has the special attributes that lead to no variable or code.
	plainAttributes = setOf(`__name__ __doc__ __version__ __file__ __class__ __init__ __len__ __iter__`)

	// readsDataset has the methods of models and layers that read a dataset, and return none.
	readsDataset = setOf(`fit evaluate predict adapt`)

	// runsAnything has the parts of them that may set the global seed, or run others' code.
	runsAnything = setOf(`tf.python tf.test tf.saved_model tf.reset_default_graph tf.app tf.function tf.py_function tf.numpy_function
		keras.src keras.backend.clear_session keras.utils.clear_session keras.saving keras.models.load_model`)

	// reachesEverything has the functions that get at any variable, or change how TensorFlow works.
	reachesEverything = setOf(`exec eval globals locals __import__ breakpoint get_ipython __main__ builtins inspect importlib runpy sys.modules sys._getframe sys.settrace sys.setprofile
		gc.get_objects gc.get_referrers gc.get_referents
		tf.data.experimental.enable_debug_mode tf.config.run_functions_eagerly tf.config.experimental_run_functions_eagerly
		tf.numpy.experimental_enable_numpy_behavior tf.init_scope tf.disable_tensor_equality`)
)

func isTensorFlow(root string) bool { return root == "tf" || root == "keras" || root == "tfds" }

// changesData reports whether a module's results may be views of its arguments, and
// its other functions may change those.
func changesData(root string) bool { return computes[root] || pythonFunctions[root] }

// makesAnew reports whether the result of the function at path has no data in common with its arguments.
func makesAnew(path string) bool {
	root, _, _ := strings.Cut(path, ".")
	return displays[root] || within(prints, path) || within(drawsNothing, path) || within(makesOp, path)
}

// within reports whether the set has the path, or a module that it lies in.
func within(set map[string]bool, path string) bool {
	for i := len(path); i > 0; i = strings.LastIndexByte(path[:i], '.') {
		if set[path[:i]] {
			return true
		}
	}
	return false
}

// effectOf returns what a call of the function at path may do.
func effectOf(path string) effect {
	root, _, _ := strings.Cut(path, ".")
	name := path[strings.LastIndexByte(path, '.')+1:]
	switch {
	case within(reachesEverything, path):
		return anything
	case within(prints, path):
		return 0
	case displays[root], pythonFunctions[path], within(drawsNothing, path), computes[root] && looksOnly[name]:
		if within(callsArgument, path) {
			return mayRead | mayCall
		}
		return mayRead
	case computes[root], pythonFunctions[root]:
		return mayRead | mayCall | mayChange
	case isTensorFlow(root) && !within(runsAnything, path) && !strings.Contains(name, "seed") && strings.Count(path, ".") > 0 && path != "tf.random":
		return mayRead | mayCall | mayDraw
	}
	return anything
}
