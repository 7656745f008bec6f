/** The ZooKeeper store, for locks and modest volumes. */
@NullMarked
package dev.idempotent.zookeeper;

import org.jspecify.annotations.NullMarked;
