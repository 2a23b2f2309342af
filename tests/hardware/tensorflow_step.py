"""usage: tensorflow_step.py training-step DEVICE_TYPE

What "will use your GPU" promises, and none of verify's code: a cast, activations, a convolution and
an optimizer, through Keras's defaults.
"""

import sys

import numpy as np
import tensorflow as tf

kind = sys.argv[2]
assert tf.config.experimental.list_physical_devices(kind), "TensorFlow lists no " + kind
pixels = np.random.RandomState(0).randint(0, 4, (64, 8, 8, 1))
layers = tf.keras.layers
with tf.device(kind + ":0"):
    images = tf.tanh(tf.cast(tf.constant(pixels), tf.float32))
    assert kind in images.device, images.device
    inputs = tf.keras.backend.eval(images) if tf.__version__.startswith("1.") else images.numpy()
    model = tf.keras.Sequential(
        [layers.Conv2D(4, 3, activation="relu"), layers.Flatten(), layers.Dense(1)]
    )
    model.compile("adam", "mse")
    losses = model.fit(inputs, np.ones((64, 1)), epochs=20, verbose=0).history["loss"]
assert losses[-1] < losses[0], losses
print("gpuready:passed")
