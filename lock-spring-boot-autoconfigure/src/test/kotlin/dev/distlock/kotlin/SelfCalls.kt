package dev.distlock.kotlin

import dev.distlock.DistributedLock
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import kotlinx.coroutines.yield

typealias Held = () -> Set<String>

open class Wallet {

	@DistributedLock(key = "#id")
	open fun credit(held: Held, id: Long = 1, note: String = "") = held()

	@DistributedLock(key = "#id")
	open suspend fun creditLater(held: Held, id: Long, note: String = ""): Set<String> {
		yield()
		return held()
	}

}

open class StaysLocked : Wallet() {

	@DistributedLock(key = "#id")
	open fun withDefaults(id: Long, held: Held) = credit(held, id)

	@DistributedLock(key = "#id")
	open suspend fun afterSuspending(id: Long, held: Held): List<Set<String>> {
		yield()
		val first = creditLater(held, id)
		return listOf(first, help(id, held), withContext(Dispatchers.IO) { creditLater(held, id) })
	}

	private suspend fun help(id: Long, held: Held): Set<String> {
		yield()
		return creditLater(held, id).also { yield() }
	}

}

fun callAll(bean: StaysLocked, held: Held): List<Set<String>> =
	listOf(bean.credit(held, 7), bean.withDefaults(7, held)) + runBlocking { bean.afterSuspending(7, held) }

open class OmitsTheKey : Wallet() {

	@DistributedLock(key = "#id")
	open fun run(id: Long, held: Held) = credit(held)

}

open class SuspendsOnAnotherKey : Wallet() {

	@DistributedLock(key = "#id")
	open suspend fun run(id: Long, other: Long, held: Held) {
		yield()
		creditLater(held, other)
	}

}

open class Launches : Wallet() {

	@DistributedLock(key = "#id")
	open fun run(id: Long, scope: CoroutineScope, held: Held) {
		scope.launch { creditLater(held, id) }
	}

}

open class CallsInALambda : Wallet() {

	open fun run(id: Long, held: Held): Held = { credit(held, id) }

}
